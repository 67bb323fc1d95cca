# make viewer       build/meshlod-view, which runs the shaders on Vulkan
# make view         opens it on the demo's model, or on FILE=path: a scene, any model or a .mlod file; with ARGS
# make test-gpu     on the software driver, under the validation layer; FILTER=text as for `make test`
# make test-viewer-window    needs Xvfb and xdotool
# make bench-gpu    times the selection of a field of instances, on the best GPU there is, with ARGS
# make bench-frame  times whole frames there; ARGS are pairs of a .mlod file and a count of instances
#
# SLANGC names a Slang compiler of your own.

.PHONY: shaders viewer view test-gpu test-viewer-window bench-gpu bench-frame

PACKAGES_gpu = libvulkan-headers=1.4.341.0 libvulkan-loader=1.4.341.0 mesa-lavapipe=26.2.3 glfw=3.5.1 libpng=1.6.59
PACKAGES_viewer = imgui=1.92.8 libjpeg-turbo=3.2.0
PACKAGES_validation = vulkan-validation-layers=1.4.341.0

# Every entry point and variant. shader_NAME is its file, its entry point, its D3D profile and its macros.
shader = $(eval SHADERS += $1)$(eval shader_$1 = $2 $3 $4 $5)
shader_file = $(word 1,$(shader_$1))
shader_entry = $(word 2,$(shader_$1))
shader_profile = $(word 3,$(shader_$1))
shader_macros = $(wordlist 4,99,$(shader_$1))

SCENE = shaders/example/scene.hlsl
STREAMING = -DMESHLOD_STREAMING

# CMake reads the viewer's list too.
VIEWER_SHADER_LIST = examples/viewer/shaders.txt
listed_shader = $(call shader,$(word 1,$1),$(wordlist 2,99,$1))
$(foreach line,$(shell awk '/^[a-z]/ { $$1 = $$1; print }' OFS='|' $(VIEWER_SHADER_LIST)),\
    $(call listed_shader,$(subst |, ,$(line))))
VIEWER_SHADERS := $(SHADERS)

SKINNED = $(STREAMING) -DEXAMPLE_SKINNING
$(foreach pass,walk test,$(call shader,skinned_$(pass),$(SCENE),meshlod_$(pass)_main,cs_6_0,$(SKINNED)))
$(call shader,skinned_mesh,$(SCENE),meshlod_list_mesh_main,ms_6_5,$(SKINNED))
$(call shader,test_flat,tests/gpu/flat.hlsl,flat_main,cs_6_0)
$(call shader,test_levels,tests/gpu/levels.hlsl,levels_main,cs_6_0)
HOOKS = tests/gpu/hooks.hlsl
$(call shader,test_raster,$(HOOKS),meshlod_raster_main,cs_6_0)
$(call shader,test_raster_mesh,$(HOOKS),meshlod_raster_mesh_main,ms_6_5)
$(call shader,test_raster_pixel,$(HOOKS),meshlod_raster_pixel_main,ps_6_0)
$(call shader,test_probe,$(HOOKS),probe_main,cs_6_0)
OWN = tests/pinned/1.0/engine.hlsl
$(call shader,own_amplification,$(OWN),meshlod_amplification_main,as_6_5)
$(call shader,own_mesh,$(OWN),meshlod_mesh_main,ms_6_5)
$(call shader,own_pixel,$(OWN),PixelMain,ps_6_0)
$(call shader,own_list_mesh,$(OWN),meshlod_list_mesh_main,ms_6_5,-DOWN_SCENE)
$(foreach pass,reset walk test bin sort,$(call shader,own_$(pass),$(OWN),meshlod_$(pass)_main,cs_6_0,-DOWN_SCENE))
$(foreach pass,walk test,\
    $(call shader,own_plain_$(pass),$(OWN),meshlod_$(pass)_main,cs_6_0,-DOWN_SCENE -DMESHLOD_NO_OCCLUSION))
OWN_STREAMING = tests/pinned/1.0/streaming.hlsl
$(foreach pass,walk test,$(call shader,own_stream_$(pass),$(OWN_STREAMING),meshlod_$(pass)_main,cs_6_0))
$(call shader,own_stream_mesh,$(OWN_STREAMING),meshlod_list_mesh_main,ms_6_5)

SHADER_SOURCES := $(VIEWER_SHADER_LIST) $(shell find shaders tests -name '*.hlsl*' -o -path 'shaders/*.h')
SHADER_SHIFTS = -fvk-b-shift 0 0 -fvk-t-shift 8 0 -fvk-u-shift 40 0
SPIRV = build/spirv

# Slang's own PyPI package. It has no optimizer, hence -O0, and ignores `precise`, hence -fp-mode.
SLANG_PACKAGE = .deps/slang/slangtorch/bin/slangc
SLANGC ?= $(SLANG_PACKAGE)
SLANG_OPTIONS = -target spirv -profile sm_6_5+spirv_1_4 -O0 -fp-mode precise -warnings-as-errors all $(SHADER_SHIFTS)
slang_stage = $(patsubst as_%,amplification,$(patsubst ms_%,mesh,$(patsubst vs_%,vertex,$(patsubst ps_%,fragment,\
    $(patsubst cs_%,compute,$1)))))
# A library has several entry points, which keep their names.
is_library = $(filter lib_%,$(call shader_profile,$1))
slang_entry = $(if $(call is_library,$1),-fvk-use-entrypoint-name,\
    -entry $(call shader_entry,$1) -stage $(strip $(call slang_stage,$(call shader_profile,$1))))

$(SLANG_PACKAGE):
	@echo "setting up Slang in .deps/"
	@$(PYTHON) -m pip install --quiet --no-deps --upgrade --target .deps/slang slangtorch==1.3.22 && chmod +x $@

$(SPIRV)/%.spv: $(SHADER_SOURCES) make/gpu.mk | $(filter $(SLANG_PACKAGE),$(SLANGC))
	$(call show,slang) $(SLANGC) $(call shader_file,$*) $(call slang_entry,$*) \
	    $(call shader_macros,$*) $(SLANG_OPTIONS) -o $@

shaders: $(SHADERS:%=$(SPIRV)/%.spv)

# examples/vulkan/ and examples/renderer/ have no window and no command line, and the tests link them too.
VIEWER = $(PROGRAMS)/meshlod-view
VIEWER_FRONT = $(call objects,$(wildcard examples/viewer/*.c))
VULKAN_HOST = $(call objects,$(wildcard examples/vulkan/*.c examples/renderer/*.c) $(FILE_SOURCES))
VULKAN_LIBS = -lvulkan -lpng $(LIBRARY_LIBS)
VIEWER_SPIRV = -DVIEWER_SPIRV='"$(abspath $(SPIRV))"'

# Dear ImGui's interface is C++. With PANEL=0, or a compiler that knows only C, the window has no panel.
PANEL ?= $(HAS_CXX)
ifeq ($(PANEL),1)
VIEWER_FRONT += $(BUILD)/obj/examples/viewer/panel.o
PANEL_LIBS = -limgui -lstdc++
else
$(call objects,examples/viewer/no_panel.c): CPPFLAGS += -DNO_PANEL
endif

$(VULKAN_HOST): | $(call needs,gpu)
$(VIEWER_FRONT): | meshlod.h $(call needs,gpu tool formats viewer)
$(call objects,examples/viewer/settings.c): CPPFLAGS += $(VIEWER_SPIRV)
TIDY_OPTIONS += $(VIEWER_SPIRV)
TIDY_NEEDS += $(call needs,gpu viewer)

$(VIEWER): $(VIEWER_FRONT) $(VULKAN_HOST) $(COMMON) $(PACKED) \
           | $(VIEWER_SHADERS:%=$(SPIRV)/%.spv)
	$(call show,link) $(LINK) -lglfw -lturbojpeg $(PANEL_LIBS) $(MODEL_LIBS) $(VULKAN_LIBS)

viewer: $(VIEWER)

# The shell finds the driver's file, which is not there until the set-up has run.
SOFTWARE_DRIVER = $$(echo $(DEPS)/share/vulkan/icd.d/lvp_icd*.json)
# Tests draw little, so the driver spends less time if it does not optimize their shaders.
SOFTWARE_VULKAN = GALLIVM_PERF=nopt VK_DRIVER_FILES=$(SOFTWARE_DRIVER) VK_LAYER_PATH=$(DEPS)/share/vulkan/explicit_layer.d
ANY_VULKAN = VK_ADD_DRIVER_FILES=$(SOFTWARE_DRIVER) VK_ADD_LAYER_PATH=$(DEPS)/share/vulkan/explicit_layer.d

view: $(VIEWER)
	@$(if $(FILE),,test -f build/demo/model.mlod || $(MAKE) demo)
	@$(ANY_VULKAN) $(VIEWER) "$(or $(FILE),build/demo/model.mlod)" $(ARGS)

# All of tests/gpu/*.c but the benchmarks are one program. MESHLOD_SPIRV names the shaders that it runs.
GPU_TEST = $(BUILD)/gpu-tests
GPU_BENCH = $(BUILD)/gpu-bench
FRAME_BENCH = $(BUILD)/frame-bench
GPU_TEST_OBJECTS = $(call objects,$(filter-out tests/gpu/bench%,$(wildcard tests/gpu/*.c)))

$(call objects,$(wildcard tests/gpu/*.c)): | $(call needs,gpu)

$(GPU_TEST): $(GPU_TEST_OBJECTS) $(VULKAN_HOST) $(ON_EITHER_LIBRARY) | $(call needs,validation)
	$(call show,link) $(LINK) $(VULKAN_LIBS)

$(GPU_BENCH): $(call objects,tests/gpu/bench.c tests/gpu/flat.c) $(VULKAN_HOST) $(SUPPORT) $(LIBRARY)
	$(call show,link) $(LINK) $(VULKAN_LIBS)

$(FRAME_BENCH): $(call objects,tests/gpu/bench_frame.c) $(VULKAN_HOST) $(SUPPORT) $(LIBRARY)
	$(call show,link) $(LINK) $(VULKAN_LIBS)

GPU_TESTS = $(GPU_TEST) tests/gpu/viewer.py tests/gpu/viewer_frame.py tests/gpu/viewer_scene.py tests/gpu/docs.py tests/gpu/pins.py
GPU_TEST_NEEDS = $(GPU_TEST) shaders $(VIEWER) $(TOOL) $(GENERATE)
GPU_TEST_SETTINGS = $(SOFTWARE_VULKAN) MESHLOD_SPIRV=$(SPIRV) \
    SLANGC="$(if $(findstring /,$(SLANGC)),$(abspath $(SLANGC)),$(SLANGC)) $(SLANG_OPTIONS)"

test-gpu: $(GPU_TEST_NEEDS)
	@$(GPU_TEST_SETTINGS) $(RUN_TESTS) $(call filtered,$(GPU_TESTS))

# `make test` runs them beside its own, so that one line sums all. The driver is not built for sanitizers.
ifeq ($(ONLY)$(SANITIZE),)
test: $(GPU_TEST_NEEDS)
test: RUN_TESTS := $(GPU_TEST_SETTINGS) $(RUN_TESTS)
test: TEST_SCRIPTS := $(GPU_TESTS) $(TEST_SCRIPTS)
endif

test-viewer-window: $(VIEWER) $(TOOL) $(GENERATE) | $(call needs,validation)
	@$(SOFTWARE_VULKAN) $(RUN_TESTS) $(call filtered,tests/gpu/window.py)

bench-gpu: $(GPU_BENCH) shaders
	@$(ANY_VULKAN) $(GPU_BENCH) $(SPIRV) $(ARGS)

bench-frame: $(FRAME_BENCH) shaders
	@$(ANY_VULKAN) $(FRAME_BENCH) $(SPIRV) $(ARGS)
