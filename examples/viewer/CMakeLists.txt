# The viewer, and its shaders as SPIR-V. The Vulkan SDK has both compilers.
find_package(Vulkan REQUIRED)
find_package(glfw3 CONFIG REQUIRED)
find_package(libjpeg-turbo CONFIG REQUIRED)
find_program(MESHLOD_SHADER_COMPILER NAMES slangc dxc DOC "slangc, or a dxc that writes SPIR-V")
if(NOT MESHLOD_SHADER_COMPILER)
    message(FATAL_ERROR "The viewer needs slangc or dxc: set MESHLOD_SHADER_COMPILER")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c ../renderer/*.c ../vulkan/*.c)
meshlod_add_program(meshlod-view ${sources})
target_compile_definitions(meshlod-view PRIVATE VIEWER_SPIRV="../share/meshlod/spirv")
target_link_libraries(meshlod-view PRIVATE meshlod_common glfw Vulkan::Vulkan)
if(TARGET libjpeg-turbo::turbojpeg)
    target_link_libraries(meshlod-view PRIVATE libjpeg-turbo::turbojpeg)
else()
    target_link_libraries(meshlod-view PRIVATE libjpeg-turbo::turbojpeg-static)
endif()
if(MESHLOD_NO_PANEL)
    target_compile_definitions(meshlod-view PRIVATE NO_PANEL)
else()
    find_package(imgui CONFIG REQUIRED)
    target_sources(meshlod-view PRIVATE panel.cpp)
    target_link_libraries(meshlod-view PRIVATE imgui::imgui)
endif()

set(stage_as amplification)
set(stage_ms mesh)
set(stage_vs vertex)
set(stage_ps fragment)
set(stage_cs compute)
set(shifts -fvk-b-shift 0 0 -fvk-t-shift 8 0 -fvk-u-shift 40 0) # as in vulkan/pipelines.h
file(GLOB_RECURSE shader_sources CONFIGURE_DEPENDS "${meshlod_SOURCE_DIR}/shaders/*")
file(MAKE_DIRECTORY "${MESHLOD_PROGRAM_DIR}/../share/meshlod/spirv")

# ARGN is the macros.
function(add_shader name file entry profile)
    string(REGEX REPLACE "_.*" "" kind ${profile})
    get_filename_component(output "${MESHLOD_PROGRAM_DIR}/../share/meshlod/spirv/${name}.spv" ABSOLUTE)
    # A library has several entry points, which keep their names.
    if(kind STREQUAL "lib")
        set(for_dxc -fspv-extension=SPV_KHR_ray_tracing -fspv-extension=SPV_EXT_descriptor_indexing)
        set(for_slang -fvk-use-entrypoint-name)
    else()
        set(for_dxc -fspv-entrypoint-name=main)
        set(for_slang -entry ${entry} -stage ${stage_${kind}})
    endif()
    if(MESHLOD_SHADER_COMPILER MATCHES "dxc[^/]*$")
        set(arguments ${for_dxc} -E ${entry} -T ${profile} -spirv -fspv-target-env=vulkan1.3 -Fo)
    else()
        set(arguments ${for_slang} -target spirv -profile sm_6_5+spirv_1_4 -O0 -fp-mode precise -o)
    endif()
    add_custom_command(
        OUTPUT "${output}"
        COMMAND "${MESHLOD_SHADER_COMPILER}" ${file} ${ARGN} ${shifts} ${arguments} "${output}"
        DEPENDS ${shader_sources}
        WORKING_DIRECTORY "${meshlod_SOURCE_DIR}"
        VERBATIM)
    target_sources(meshlod-view PRIVATE "${output}")
    install(FILES "${output}" DESTINATION share/meshlod/spirv)
endfunction()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS shaders.txt)
file(STRINGS shaders.txt lines REGEX "^[a-z]")
foreach(line IN LISTS lines)
    separate_arguments(words UNIX_COMMAND "${line}")
    add_shader(${words})
endforeach()
