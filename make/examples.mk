# The tool, the examples and the demo, all built on the packed headers.

.PHONY: examples demo

TOOL = $(PROGRAMS)/meshlod
COMMON = $(call objects,$(wildcard examples/common/*.c))
TOOL_OBJECTS = $(call objects,$(wildcard examples/tool/*.c))
EXAMPLES = $(patsubst examples/%.c,$(PROGRAMS)/%,$(wildcard examples/*.c))
GENERATE = $(PROGRAMS)/generate

all: $(TOOL)
examples: $(EXAMPLES)

$(COMMON) $(TOOL_OBJECTS): | $(call needs,tool)

$(TOOL): $(TOOL_OBJECTS) $(COMMON) $(PACKED)
	$(call show,link) $(LINK) $(MODEL_LIBS) $(LIBRARY_LIBS)

# Each example holds the implementation. With its guard defined, it takes the one that is compiled already.
$(call objects,$(wildcard examples/*.c)): CPPFLAGS += -DMESHLOD_IMPL_H
$(EXAMPLES): $(PROGRAMS)/%: $(BUILD)/obj/examples/%.o $(PACKED)
	$(call show,link) $(LINK) $(LIBRARY_LIBS)

$(GENERATE): $(call objects,tests/generate/generate.c tests/support/meshes.c tests/support/hosts.c)
	$(call show,link) $(LINK) -lm

build/demo/ring.ply: $(GENERATE)
	@mkdir -p $(@D) && $< ring 1000000 > $@

# Each distance is drawn as the camera sees it, and then magnified, with a colour for each meshlet.
demo: $(TOOL) $(if $(MODEL),,build/demo/ring.ply)
	@mkdir -p build/demo
	$(TOOL) build "$(or $(MODEL),build/demo/ring.ply)" -o build/demo/model.mlod $(ARGS)
	@echo; set -e; for place in near:2.1 middle:8 far:32; do \
	    name=build/demo/$${place%:*}; render="$(TOOL) render build/demo/model.mlod --distance $${place#*:}"; \
	    $$render -o $$name.png > /dev/null; \
	    printf '%s: ' "$$name.png, $$name-meshlets.png"; $$render -o $$name-meshlets.png --color meshlet --fit; done
