# The Direct3D 12 sample, as a project of its own. It needs DXC and a Windows 11 SDK: older ones declare the methods
# that return a struct wrongly for C.
cmake_minimum_required(VERSION 3.16)
project(meshlod_d3d12 C)

set(DXC dxc CACHE STRING "The command that runs DXC")
if(NOT CMAKE_C_STANDARD)
    set(CMAKE_C_STANDARD 99)
endif()

add_executable(meshlod-d3d12 check.c gpu.c guids.c main.c meshlod.c pipelines.c renderer.c support.c window.c world.c)
target_include_directories(meshlod-d3d12 PRIVATE ../..)
target_compile_definitions(meshlod-d3d12 PRIVATE _CRT_SECURE_NO_WARNINGS)
target_link_libraries(meshlod-d3d12 PRIVATE d3d12 dxgi ole32 user32 windowscodecs)
if(MINGW)
    target_link_options(meshlod-d3d12 PRIVATE -municode)
endif()

# The program looks for its shaders beside itself, so it goes to the top of the build folder in every configuration.
set_target_properties(meshlod-d3d12 PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}>")

file(GLOB library_shaders ../../shaders/*.h ../../shaders/*.hlsli)

function(add_shaders profile)
    foreach(entry ${ARGN})
        set(output "${PROJECT_BINARY_DIR}/${entry}.dxil")
        add_custom_command(
            OUTPUT "${output}"
            COMMAND ${DXC} sample.hlsl -E ${entry} -T ${profile} -rootsig-define ROOT_SIGNATURE -WX -Fo "${output}"
            DEPENDS sample.hlsl frame.h ${library_shaders}
            WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
            VERBATIM)
        target_sources(meshlod-d3d12 PRIVATE "${output}")
    endforeach()
endfunction()

add_shaders(as_6_5 meshlod_amplification_main)
add_shaders(ms_6_5 meshlod_mesh_main meshlod_list_mesh_main)
add_shaders(vs_6_0 meshlod_list_vertex_main)
add_shaders(ps_6_0 pixel_main)
add_shaders(cs_6_0 meshlod_reset_main meshlod_walk_main meshlod_test_main meshlod_bin_main meshlod_sort_main
            meshlod_pyramid_main)
