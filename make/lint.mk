# FILES=paths limits `make lint` and `make format` to those files.

.PHONY: lint format lint-layout lint-python

FILES ?= $(shell find src shaders examples tests scripts -type f 2>/dev/null)
C_FILES = $(filter %.c %.h,$(FILES))
PYTHON_FILES = $(filter %.py,$(FILES))
TIDIED = $(patsubst %.c,build/tidy/%.ok,$(filter-out $(TIDY_SKIP),$(filter %.c,$(FILES))) $(TIDY_MORE))

lint: lint-layout lint-python $(TIDIED)

lint-layout:
	@$(if $(C_FILES),clang-format --dry-run --Werror $(C_FILES))

lint-python:
	@$(if $(PYTHON_FILES),ruff check --quiet $(PYTHON_FILES) && ruff format --quiet --diff $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),MYPYPATH=tests:scripts mypy --strict --explicit-package-bases --no-error-summary --scripts-are-modules $(PYTHON_FILES))

# The packed implementation is checked as its sources, so its guard is defined here. The analyzer gets a twentieth of
# its usual budget for a function, and less in tests, without which it takes a third of all the time that CI has.
build/tidy/%.ok: %.c .clang-tidy $(shell find src shaders examples tests -name '*.h' 2>/dev/null) \
                 | $(HEADERS) $(call needs,library tool) $(TIDY_NEEDS)
	$(call show,tidy) clang-tidy --quiet $< -- $(C_OPTIONS) -fno-caret-diagnostics -DMESHLOD_IMPL_H \
	    -Xclang -analyzer-config -Xclang max-nodes=$(if $(filter tests/%,$<),4000,10000) \
	    $(if $(filter src/%,$<),,$(POSIX) $(TIDY_OPTIONS)) && touch $@

format:
	@$(if $(C_FILES),clang-format -i $(C_FILES))
	@$(if $(PYTHON_FILES),ruff format --quiet $(PYTHON_FILES))
