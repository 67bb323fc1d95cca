# Each tests/NAME.c, tests/NAME.py, tests/models/NAME.c, tests/bench/NAME.c and tests/fuzz/NAME.c is a program of its own.
#
# make test-library     only the tests in C, which need neither Assimp nor the tool
# make test-metis-5.1   those that use METIS, against the older one

.PHONY: test test-library test-metis-5.1 bench fuzz

programs = $(patsubst %.c,$(BUILD)/%,$(wildcard $(foreach name,$(or $(ONLY),*),$1/$(name).c)))

SUPPORT = $(BUILD)/libsupport.a
# For a test that calls no private function, and so can run on the packed headers. The support files call this one.
ON_EITHER_LIBRARY = $(SUPPORT) $(PACKED) $(call objects,src/core/checksum.c)

$(SUPPORT): $(call objects,$(wildcard tests/support/*.c))
	@rm -f $@ && $(AR) rcs $@ $^

# They only judge, and under a sanitizer they took five times as long as what they judge.
$(call objects,tests/support/sampling.c tests/support/appearance.c): COMPILE += -O2 -fno-sanitize=address,undefined,float-cast-overflow

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(SUPPORT) $(LIBRARY)
	$(call show,link) $(LINK) $(LIBRARY_LIBS) $(LDLIBS)

# A test of each fuzz target, on seeded inputs, that needs no libFuzzer.
$(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c)): $(call objects,tests/support/fuzz/seeded.c)

TEST_PROGRAMS = $(call programs,tests) $(call programs,tests/models) $(call programs,tests/fuzz)
TEST_SCRIPTS = $(wildcard $(foreach name,$(or $(ONLY),*),tests/$(name).py))

RUN_TESTS = MESHLOD_BUILD=$(abspath $(PROGRAMS)) MESHLOD_DEPS=$(DEPS) CC="$(CC)" PYTHONPATH=tests:scripts \
    MESHLOD_LIBRARY="$(SANITIZE_$(SANITIZE)) $(abspath $(PACKED))" $(PYTHON) scripts/run_tests.py
filtered = $(foreach program,$1,"$(strip $(if $(filter %.py,$(program)),$(PYTHON)) $(program) $(FILTER))")

test: $(TEST_PROGRAMS) $(if $(TEST_SCRIPTS),all examples $(PROGRAMS)/generate)
	@$(RUN_TESTS) $(call filtered,$(TEST_SCRIPTS) $(TEST_PROGRAMS))

test-library: $(filter-out $(BUILD)/tests/models/% $(BUILD)/tests/fuzz/model_%,$(TEST_PROGRAMS))
	@$(RUN_TESTS) $(call filtered,$^)

# Only the file that includes metis.h is compiled again. Its object comes before the archive, and so replaces the other.
OLD_METIS = $(abspath $(DEPS_FOLDER))/metis-5.1/prefix
PACKAGES_metis-5.1/library = $(filter-out metis=%,$(PACKAGES_library)) metis=5.1.0
OLD_METIS_TESTS = $(patsubst tests/%.c,$(BUILD)/metis-5.1/%,$(shell grep -l METIS $(patsubst $(BUILD)/%,%.c,$(call programs,tests)) /dev/null))

$(BUILD)/metis-5.1/%: private DEPS = $(OLD_METIS)

$(BUILD)/metis-5.1/partition.o: $(shell grep -rl '^.include <metis.h>' src) $(LIBRARY) \
                                | $(DEPS_FOLDER)/metis-5.1/library.list
	$(if $(word 3,$^),$(error More than one file of src/ includes metis.h))
	$(call show,cc) $(COMPILE) -c $< -o $@

$(OLD_METIS_TESTS): $(BUILD)/metis-5.1/%: $(BUILD)/obj/tests/%.o $(BUILD)/metis-5.1/partition.o $(SUPPORT) $(LIBRARY)
	$(call show,link) $(LINK) $(LIBRARY_LIBS) $(LDLIBS)

test-metis-5.1: $(OLD_METIS_TESTS)
	@$(RUN_TESTS) $(call filtered,$^)

bench: $(call programs,tests/bench)
	@set -e; for program in $^; do echo "== $$program"; $$program $(ARGS); done

# With libFuzzer, under clang. Each target keeps its corpus, and any input that fails, in build/fuzz/.
FUZZ_SECONDS ?= 60
FUZZERS = $(patsubst $(BUILD)/tests/fuzz/%,build/fuzz/%.fuzzer,$(call programs,tests/fuzz))
SANITIZE_fuzz = $(SANITIZE_address) -fsanitize=fuzzer-no-link

build/fuzz/%.fuzzer: build/fuzz/obj/tests/fuzz/%.o $(SUPPORT) $(LIBRARY)
	$(call show,link) $(LINK) -fsanitize=fuzzer $(LIBRARY_LIBS) $(LDLIBS)

fuzz:
	@$(MAKE) SANITIZE=fuzz CC=clang $(FUZZERS)
	@set -e; for fuzzer in $(FUZZERS:.fuzzer=); do mkdir -p $$fuzzer.corpus; \
	    $$fuzzer.fuzzer $$fuzzer.corpus -max_total_time=$(FUZZ_SECONDS) -timeout=30 -len_control=0 -artifact_prefix=$$fuzzer- $(ARGS); done
