# make install        headers, shaders, the tool, and files for pkg-config and CMake, into $(DESTDIR)$(PREFIX)
# make uninstall
# make dist           build/dist/meshlod.h, which holds everything, and an archive of it with the shaders, the programs' sources and the docs
# make test-release   that users can drop it in; needs gcc, clang, CMake, pkg-config, git and the cross compilers

.PHONY: install uninstall dist test-release

PREFIX ?= /usr/local
VERSION := $(shell awk '$$2 == "MESHLOD_VERSION" { printf "%d.%d.%d", $$3 / 10000, $$3 / 100 % 100, $$3 % 100 }' src/api/core.h)
ROOT = $(DESTDIR)$(abspath $(PREFIX))

# An install must outlive the checkout, so it takes a private copy of what it uses from .deps/.
PRIVATE_DEPS = $(abspath $(PREFIX))/lib/meshlod
INSTALLED_DEPS = $(if $(MESHLOD_PREFIX),$(DEPS),$(PRIVATE_DEPS))
fill_in = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@PREFIX@|$(abspath $(PREFIX))|' -e 's|@DEPENDENCIES@|$(INSTALLED_DEPS)|' \
    -e 's|@LIBS@|$(LIBRARY_LIBS)|' cmake/$1.in > $(ROOT)/$2/$1

install: $(TOOL) $(HEADERS)
	mkdir -p $(addprefix $(ROOT)/,bin include share/meshlod share/cmake/meshlod share/pkgconfig)
	$(CC) $(TOOL_OBJECTS) $(COMMON) $(PACKED) -o $(ROOT)/bin/meshlod -L$(DEPS)/lib -Wl,-rpath,$(INSTALLED_DEPS)/lib \
	    $(LDFLAGS) $(MODEL_LIBS) $(LIBRARY_LIBS)
	cp $(HEADERS) $(ROOT)/include
	cp -R shaders LICENSE $(ROOT)/share/meshlod
	cp cmake/meshlod-target.cmake $(ROOT)/share/cmake/meshlod
	$(call fill_in,meshlod-config.cmake,share/cmake/meshlod)
	$(call fill_in,meshlod-config-version.cmake,share/cmake/meshlod)
	$(call fill_in,meshlod.pc,share/pkgconfig)
ifndef MESHLOD_PREFIX
	mkdir -p $(DESTDIR)$(PRIVATE_DEPS)/lib $(DESTDIR)$(PRIVATE_DEPS)/include
	cp $(DEPS)/include/meshoptimizer.h $(DEPS)/include/metis.h $(DESTDIR)$(PRIVATE_DEPS)/include
	cp $$(ldd $(TOOL) | grep -o '$(DEPS)/[^ ]*') $(DESTDIR)$(PRIVATE_DEPS)/lib
endif

uninstall:
	rm -rf $(addprefix $(ROOT)/,bin/meshlod $(HEADERS:%=include/%) lib/meshlod share/meshlod share/cmake/meshlod \
	    share/pkgconfig/meshlod.pc)

ARCHIVED = meshlod-$(VERSION)

dist: $(HEADERS)
	rm -rf build/dist && mkdir -p build/dist/$(ARCHIVED)
	$(PYTHON) scripts/pack.py --single build/dist/meshlod.h
	cp -R build/dist/meshlod.h shaders examples cmake CMakeLists.txt LICENSE $(wildcard README.md docs) build/dist/$(ARCHIVED)
	tar -C build/dist -czf build/dist/$(ARCHIVED).tar.gz $(ARCHIVED) && rm -r build/dist/$(ARCHIVED)

test-release: $(TOOL) $(GENERATE) dist | $(call needs,gpu) $(filter $(SLANG_PACKAGE),$(SLANGC))
	@MESHLOD_TOOL_PARTS="$(abspath $(TOOL_OBJECTS) $(COMMON)) $(MODEL_LIBS)" MESHLOD_SLANGC=$(abspath $(SLANGC)) \
	    $(SOFTWARE_VULKAN) $(RUN_TESTS) $(call filtered,$(wildcard $(foreach name,$(or $(ONLY),*),tests/release/$(name).py)))

# For scripts/pin.py: a writer of files, DXC's arguments for each shader, and the file of the software Vulkan driver.
.PHONY: list-shaders name-software-driver

$(BUILD)/pin-files: $(call objects,tests/generate/pin_files.c) $(SUPPORT) $(LIBRARY)
	$(call show,link) $(LINK) $(LIBRARY_LIBS)

list-shaders:
	@printf '%s\n' $(foreach name,$(SHADERS),'$(call dxc_arguments,$(name))')

name-software-driver: | $(call needs,gpu)
	@echo $(SOFTWARE_DRIVER)
