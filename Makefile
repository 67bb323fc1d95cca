# make              the tool, build/meshlod; `make examples` builds those of examples/*.c
# make demo         builds a generated model, or MODEL=path, and draws it
# make test         ONLY=name runs one file of tests/, FILTER=text the tests with that in their names
# make bench        ONLY=name runs one file of tests/bench/, with ARGS
# make fuzz         ONLY=name runs one file of tests/fuzz/, for FUZZ_SECONDS
# make lint         and make format
# make set-up       downloads at once what all targets need
# make install      into PREFIX, /usr/local by default; `make dist` writes an archive with a single header
#
# The top of each file in make/ tells of its other targets.
# MESHLOD_PREFIX names a prefix that holds the dependencies. Without it, each target sets up its own in .deps/.
# SANITIZE=address (with undefined behaviour) or SANITIZE=thread builds into a folder of that name under build/.

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:
.PHONY: all set-up clean FORCE
MAKEFLAGS += --no-print-directory

PYTHON ?= python3
BUILD ?= build$(if $(SANITIZE),/$(SANITIZE))

# Dependencies. A rule that lists `| $(call needs,PART)` finds the packages of PACKAGES_PART under $(DEPS).
DEPS_FOLDER = .deps
PACKAGES_library = meshoptimizer=1.0.1 metis=5.2.1
PACKAGES_tool = assimp=6.0.5 libpng=1.6.59
DEPS := $(abspath $(or $(MESHLOD_PREFIX),$(DEPS_FOLDER)/prefix))
needs = $(if $(MESHLOD_PREFIX),,$(1:%=$(DEPS_FOLDER)/%.list))

$(DEPS_FOLDER)/%.list: Makefile $(wildcard make/*.mk)
	@$(PYTHON) scripts/deps.py $@ $(PACKAGES_$*)

CFLAGS ?= $(if $(SANITIZE),-O1 -g1,-O2 -g)
# Under a sanitizer, gcc sees narrowing where there is none.
WARNINGS = -Wall -Wextra -pedantic -Wshadow $(if $(SANITIZE),,-Wconversion) $(if $(WERROR),-Werror)
# ASan itself catches a null pointer and a wrong object size, and those two checks take a sixth of the time to compile.
SANITIZE_address = -fsanitize=address,undefined,float-cast-overflow -fno-sanitize=null,object-size \
    -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZE_thread = -fsanitize=thread

# Without contraction, the CPU rounds as the shaders do.
C_OPTIONS = -std=c99 -ffp-contract=off $(WARNINGS) -I. -isystem $(DEPS)/include $(CPPFLAGS)
POSIX = -D_XOPEN_SOURCE=700
LINK_OPTIONS = -L$(DEPS)/lib -Wl,-rpath,$(DEPS)/lib $(LDFLAGS)
COMPILE = $(CC) $(C_OPTIONS) $(CFLAGS) $(SANITIZE_$(SANITIZE)) -MMD -MP
LINK = $(CC) $(CFLAGS) $(SANITIZE_$(SANITIZE)) $(filter %.o,$^) $(filter %.a,$^) -o $@ $(LINK_OPTIONS)
# As static libraries, meshoptimizer needs the C++ runtime and METIS 5.2 needs GKlib.
STATIC_NEEDS = $(if $(wildcard $(DEPS)/lib*/libGKlib.*),-lGKlib) $(if $(wildcard $(DEPS)/lib*/libmeshoptimizer.a),-lstdc++)
LIBRARY_LIBS = -lmeshoptimizer -lmetis $(strip $(STATIC_NEEDS) -lm) -pthread
MODEL_LIBS = -lassimp -lpng

# Prints a short line in place of the command, unless V=1.
show = $(if $(V),,@echo "$1 $@" && )mkdir -p $(@D) &&
objects = $(1:%.c=$(BUILD)/obj/%.o)

FILE_SOURCES = examples/common/files.c examples/common/platform.c examples/common/write_png.c
SOURCES := $(sort $(shell find src -name '*.c'))
HEADERS = meshlod.h meshlod_impl.h

# The packer leaves alone a header that has not changed, so a change to the implementation recompiles no user of the API.
$(HEADERS): build/packed ;
build/packed: scripts/pack.py LICENSE $(shell find src) $(wildcard shaders/*.h)
	@$(PYTHON) scripts/pack.py && mkdir -p $(@D) && touch $@

# The library file by file, private functions included, for tests.
LIBRARY = $(BUILD)/libmeshlod.a
$(LIBRARY): $(call objects,$(SOURCES))
	@rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/obj/src/%.o: src/%.c | $(call needs,library)
	$(call show,cc) $(COMPILE) -c $< -o $@

# The library as users compile it, in one piece.
$(BUILD)/obj/meshlod.o: $(HEADERS) | $(call needs,library)
	$(call show,cc) echo '#include "meshlod.h"' | $(COMPILE) -DMESHLOD_IMPLEMENTATION -x c -c - -o $@

# The tool, the viewer and the examples link PACKED, and lie in PROGRAMS. Tests have copies of them on the library's
# separate files, so that a change to one file compiles only that.
UNPACKED ?= $(filter-out test-release,$(filter test test-%,$(MAKECMDGOALS)))
PACKED = $(if $(UNPACKED),$(LIBRARY),$(BUILD)/obj/meshlod.o)
PROGRAMS = $(BUILD)$(if $(UNPACKED),/unpacked)

$(BUILD)/obj/%.o: %.c | meshlod.h $(call needs,library)
	$(call show,cc) $(COMPILE) $(POSIX) -c $< -o $@

clean:
	rm -rf build

# Other files add what clang-tidy needs to TIDY_OPTIONS and TIDY_NEEDS, what it should leave out to TIDY_SKIP, and
# generated files to TIDY_MORE.
include make/tests.mk
include $(filter-out make/tests.mk make/lint.mk,$(wildcard make/*.mk))
include make/lint.mk

# One solve for all parts is quicker than one for each. The parts then find their packages there.
PARTS = $(patsubst PACKAGES_%,%,$(filter PACKAGES_%,$(.VARIABLES)))
set-up: $(HEADERS) $(filter $(SLANG_PACKAGE),$(SLANGC)) $(DXC_LIBRARY) $(call needs,metis-5.1/library)
	@$(if $(MESHLOD_PREFIX),,$(PYTHON) scripts/deps.py $(DEPS_FOLDER)/all.once \
	    $(sort $(foreach part,$(filter-out metis-5.1/%,$(PARTS)),$(PACKAGES_$(part)))))
	@$(MAKE) $(HEADERS) $(call needs,$(PARTS))

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
