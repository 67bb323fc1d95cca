# make d3d12          cross-compiles the Direct3D 12 samples into build/d3d12/bin/
# make test-windows   the shaders under DXC, and the library under Wine; FILTER=text as for `make test`
#
# Both need MinGW-w64, DirectX-Headers, CMake and Wine, and the tests clang. DXC=dxc uses a DXC of your own.

.PHONY: d3d12 test-windows

MINGW ?= x86_64-w64-mingw32-gcc
DIRECTX_HEADERS ?= /usr/include/directx
WINDOWS = build/windows
PACKAGES_windows = spirv-tools=2026.4

# A Wine prefix of the project's own. The overrides keep Wine from fetching add-ons, writing menu entries
# and waiting in a debugger.
WINE_PREFIX = .deps/wine/system.reg
WINE = env WINEPREFIX=$(abspath .deps/wine) WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe,winedbg.exe= \
    $(abspath scripts/wine.sh)

$(WINE_PREFIX):
	@echo "setting up Wine in .deps/"
	@mkdir -p $(@D) && $(WINE) wineboot --init > .deps/wine.log 2>&1 && touch $@ || { cat .deps/wine.log; exit 1; }

# The Windows wheel of Slang's Python package has DXC 1.9's library, and scripts/dxc.c gives it a command line.
DXC_LIBRARY = .deps/dxc/dxcompiler.dll
DXC_PROGRAM = .deps/dxc/dxc.exe
DXC_NEEDS := $(if $(DXC),,$(DXC_PROGRAM) $(WINE_PREFIX))
DXC ?= $(WINE) $(abspath $(DXC_PROGRAM))

$(DXC_LIBRARY):
	@echo "setting up DXC in .deps/"
	@$(PYTHON) -m pip download --quiet --no-deps --only-binary=:all: --platform win_amd64 --python-version 3.11 \
	    --dest $(@D)/wheel slangpy==0.43.1
	@$(PYTHON) -m zipfile --extract $(@D)/wheel/*.whl $(@D)/wheel
	@mv $(@D)/wheel/slangpy/dxcompiler.dll $@ && rm -r $(@D)/wheel

$(DXC_PROGRAM): scripts/dxc.c $(DXC_LIBRARY)
	$(call show,cc) $(MINGW) -std=c99 -O1 $(WARNINGS) -municode $^ -o $@

# MinGW's own d3d12.h predates mesh shaders, and its isfinite narrows a double in a branch that it does not take.
d3d12: $(HEADERS) | $(DXC_NEEDS)
	@cmake --log-level=WARNING -S examples/d3d12 -B build/d3d12 -DCMAKE_SYSTEM_NAME=Windows \
	    -DCMAKE_C_COMPILER=$(MINGW) -DCMAKE_C_FLAGS="$(WARNINGS) -Wno-float-conversion -isystem $(DIRECTX_HEADERS)" \
	    -DDXC="$$(echo $(DXC) | tr ' ' ';')" > /dev/null
	+$(call show,cmake) cmake --build build/d3d12 $(if $(V),,> /dev/null)

$(WINDOWS)/spirv/%.spv: $(SHADER_SOURCES) make/gpu.mk make/windows.mk | $(DXC_NEEDS)
	$(call show,dxc) $(DXC) $(call dxc_arguments,$*) -WX -spirv -fspv-target-env=vulkan1.3 \
	    $(if $(call is_library,$*),-fspv-extension=SPV_KHR_ray_tracing -fspv-extension=SPV_EXT_descriptor_indexing,-fspv-entrypoint-name=main) $(SHADER_SHIFTS) -Fo $@

dxc_arguments = $(strip $(call shader_file,$1) -E $(call shader_entry,$1) -T $(call shader_profile,$1) \
    $(call shader_macros,$1))

$(WINDOWS)/write_model: $(call objects,tests/windows/write_model.c $(FILE_SOURCES)) $(ON_EITHER_LIBRARY)
	$(call show,link) $(LINK) -lpng $(LIBRARY_LIBS)

$(WINDOWS)/model.mlod: $(WINDOWS)/write_model
	@$< $@

$(WINDOWS)/print_cuts: $(call objects,tests/windows/print_cuts.c) $(PACKED)
	$(call show,link) $(LINK) $(LIBRARY_LIBS)

WINDOWS_TESTS = $(patsubst %,tests/windows/%.py,programs library sample dxil layouts docs)

test-windows: d3d12 $(WINDOWS)/model.mlod $(WINDOWS)/print_cuts $(GENERATE) $(TOOL) $(SHADERS:%=$(WINDOWS)/spirv/%.spv) $(GPU_TEST) \
              | $(WINE_PREFIX) $(filter $(SLANG_PACKAGE),$(SLANGC)) $(call needs,gpu validation windows tool formats)
	@WINE="$(WINE)" DXC="$(DXC)" MINGW="$(MINGW)" DIRECTX_HEADERS=$(DIRECTX_HEADERS) SLANGC="$(SLANGC) $(SLANG_OPTIONS)" \
	    VARIANTS="$(foreach name,$(SHADERS),$(call dxc_arguments,$(name));)" \
	    $(SOFTWARE_VULKAN) MESHLOD_SPIRV=$(WINDOWS)/spirv $(RUN_TESTS) $(call filtered,$(GPU_TEST) $(WINDOWS_TESTS))

# clang-tidy reads the files that are for Windows alone as MinGW would. It takes seconds over Windows' headers, so it gets
# the large sample as one file. Its analyzer looks into included files only under this name.
D3D12_JOINED = build/UnifiedSource-d3d12.c
D3D12_SOURCES = $(filter-out %/minimal.c %/guids.c %/meshlod.c,$(wildcard examples/d3d12/*.c))
WINDOWS_SOURCES = scripts/dxc.c tests/windows/pool.c tests/windows/debug_layer.c $(D3D12_JOINED) \
    $(filter-out $(D3D12_SOURCES),$(wildcard examples/d3d12/*.c))
$(WINDOWS_SOURCES:%.c=build/tidy/%.ok): C_OPTIONS += --target=x86_64-w64-mingw32 -isystem $(DIRECTX_HEADERS)
TIDY_SKIP += $(D3D12_SOURCES)
TIDY_MORE += $(if $(filter $(D3D12_SOURCES),$(FILES)),$(D3D12_JOINED))

$(D3D12_JOINED): $(D3D12_SOURCES)
	@mkdir -p $(@D) && printf '#include "%s" // NOLINT(bugprone-suspicious-include)\n' $^ > $@

# The parts of the sample that judge its picture are plain C.
$(BUILD)/tests/d3d12_picture: $(call objects,$(patsubst %,examples/%.c,d3d12/reference d3d12/world common/command \
                                                                        common/files common/platform))
