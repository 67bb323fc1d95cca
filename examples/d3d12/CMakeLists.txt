# The Direct3D 12 samples, as a project of their own or a part of meshlod's. They need DXC and a Windows 11 SDK: older
# ones declare the methods that return a struct wrongly for C.
cmake_minimum_required(VERSION 3.16)
project(meshlod_d3d12 C)

include(../programs.cmake)
set(DXC dxc CACHE STRING "The command that runs DXC")

meshlod_add_program(meshlod-d3d12-minimal minimal.c)
meshlod_add_program(meshlod-d3d12
    check.c debug_layer.c gpu.c guids.c main.c meshlod.c pipelines.c reference.c renderer.c scene_path.c simple_path.c
    streaming.c window.c world.c write_png.c ../common/command.c ../common/files.c ../common/platform.c)
target_link_libraries(meshlod-d3d12-minimal PRIVATE d3d12)
target_link_libraries(meshlod-d3d12 PRIVATE d3d12 dxgi ole32 user32 windowscodecs)

file(GLOB included ../../shaders/*.h ../../shaders/*.hlsli bindings.hlsli frame.h shading.h)

# Each goes beside the program, as FILE_ENTRY.dxil.
function(add_shaders target source profile)
    get_filename_component(stem ${source} NAME_WE)
    foreach(entry ${ARGN})
        set(output "${MESHLOD_PROGRAM_DIR}/${stem}_${entry}.dxil")
        add_custom_command(
            OUTPUT "${output}"
            COMMAND ${DXC} ${source} -E ${entry} -T ${profile} -rootsig-define ROOT_SIGNATURE -WX -Fo "${output}"
            DEPENDS ${source} ${included}
            WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
            VERBATIM)
        target_sources(${target} PRIVATE "${output}")
        install(FILES "${output}" DESTINATION bin)
    endforeach()
endfunction()

add_shaders(meshlod-d3d12-minimal minimal.c as_6_5 meshlod_amplification_main)
add_shaders(meshlod-d3d12-minimal minimal.c ms_6_5 meshlod_mesh_main)
add_shaders(meshlod-d3d12-minimal minimal.c ps_6_5 pixel_main)

add_shaders(meshlod-d3d12 simple.hlsl as_6_5 meshlod_amplification_main)
add_shaders(meshlod-d3d12 simple.hlsl ms_6_5 meshlod_mesh_main)
add_shaders(meshlod-d3d12 simple.hlsl ps_6_5 pixel_main)

add_shaders(meshlod-d3d12 scene.hlsl cs_6_0 meshlod_reset_main meshlod_walk_main meshlod_persistent_main
            meshlod_test_main meshlod_bin_main meshlod_sort_main meshlod_pyramid_main meshlod_bin_pixels_main
            clear_main shade_main mark_main)
add_shaders(meshlod-d3d12 scene.hlsl ms_6_5 meshlod_list_mesh_main)
add_shaders(meshlod-d3d12 scene.hlsl vs_6_0 meshlod_list_vertex_main)
add_shaders(meshlod-d3d12 scene.hlsl ps_6_0 id_main)
add_shaders(meshlod-d3d12 scene.hlsl cs_6_6 meshlod_raster_main)
add_shaders(meshlod-d3d12 scene.hlsl ms_6_6 meshlod_raster_mesh_main)
add_shaders(meshlod-d3d12 scene.hlsl ps_6_6 meshlod_raster_pixel_main)
