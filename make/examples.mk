# The tool, the examples and the demo, all built on the packed headers.

.PHONY: examples demo

TOOL = $(PROGRAMS)/meshlod
COMMON = $(BUILD)/libcommon.a
COMMON_OBJECTS = $(call objects,$(wildcard examples/common/*.c examples/common/*/*.c))
TOOL_OBJECTS = $(call objects,$(wildcard examples/tool/*.c))
EXAMPLES = $(patsubst examples/%.c,$(PROGRAMS)/%,$(wildcard examples/*.c))
GENERATE = $(PROGRAMS)/generate

all: $(TOOL)
examples: $(EXAMPLES)

PACKAGES_formats = jansson=2.15.0 draco=1.5.7 xxhash=0.8.3
MODEL_LIBS += -ljansson -lxxhash
TIDY_NEEDS += $(call needs,formats)

# Draco's interface is C++. With a compiler that knows only C, the tool refuses the files that need it.
HAS_CXX := $(shell $(CC) -x c++ -E -include vector /dev/null > /dev/null 2>&1 && echo 1)
DRACO ?= $(HAS_CXX)
ifeq ($(DRACO),1)
COMMON_OBJECTS += $(BUILD)/obj/examples/common/gltf/draco.o
MODEL_LIBS += -ldraco -lstdc++
else
$(call objects,examples/common/gltf/primitive.c): CPPFLAGS += -DNO_DRACO
endif

# The check of virtual tables would need the sanitizer's C++ half, and the programs are linked as C.
$(BUILD)/obj/%.o: %.cpp
	$(call show,c++) $(subst -std=c99,-std=c++17,$(COMPILE)) $(if $(SANITIZE),-fno-sanitize=vptr) -c $< -o $@

$(COMMON_OBJECTS) $(TOOL_OBJECTS): | $(call needs,tool formats)

$(COMMON): $(COMMON_OBJECTS)
	@rm -f $@ && $(AR) rcs $@ $^

$(TOOL): $(TOOL_OBJECTS) $(COMMON) $(PACKED)
	$(call show,link) $(LINK) $(MODEL_LIBS) $(LIBRARY_LIBS)

# Tests, benchmarks and fuzzers that read models. The archive calls the library, so that is named again after it.
MODEL_SOURCES = $(wildcard tests/models/*.c tests/fuzz/model_*.c) tests/bench/build.c tests/bench/chain.c tests/bench/meshlets.c tests/bench/ray_shape.c tests/bench/error.c tests/bench/level.c
MODEL_PROGRAMS = $(MODEL_SOURCES:%.c=$(BUILD)/%) $(patsubst tests/fuzz/%.c,build/fuzz/%.fuzzer,$(wildcard tests/fuzz/model_*.c))
$(call objects,$(MODEL_SOURCES)): | $(call needs,tool formats)
$(MODEL_PROGRAMS): $(COMMON)
$(MODEL_PROGRAMS): LDLIBS += $(LIBRARY) $(MODEL_LIBS) $(LIBRARY_LIBS)

# Each example holds the implementation. With its guard defined, it takes the one that is compiled already.
$(call objects,$(wildcard examples/*.c)): CPPFLAGS += -DMESHLOD_IMPL_H
$(EXAMPLES): $(PROGRAMS)/%: $(BUILD)/obj/examples/%.o $(PACKED)
	$(call show,link) $(LINK) $(LIBRARY_LIBS)

$(GENERATE): $(call objects,tests/generate/generate.c tests/support/meshes.c tests/support/hosts.c)
	$(call show,link) $(LINK) -lm

DEMO_TRIANGLES ?= 1000000
build/demo/ring.ply: $(GENERATE)
	@mkdir -p $(@D) && $< ring $(DEMO_TRIANGLES) > $@

# Each distance is drawn as the camera sees it, and then magnified, with a colour for each meshlet.
demo: $(TOOL) $(if $(MODEL),,build/demo/ring.ply)
	@mkdir -p build/demo
	$(TOOL) build "$(or $(MODEL),build/demo/ring.ply)" -o build/demo/model.mlod $(ARGS)
	@echo; set -e; for place in near:2.1 middle:8 far:32; do \
	    name=build/demo/$${place%:*}; render="$(TOOL) render build/demo/model.mlod --distance $${place#*:}"; \
	    $$render -o $$name.png > /dev/null; \
	    printf '%s: ' "$$name.png, $$name-meshlets.png"; $$render -o $$name-meshlets.png --color meshlet --fit; done
