# The tool, the viewer and the examples, as the options of the top CMakeLists.txt ask.
include(programs.cmake)
if((MESHLOD_BUILD_TOOL OR MESHLOD_BUILD_VIEWER) AND NOT MESHLOD_NO_DRACO)
    enable_language(CXX)
endif()

# The implementation is compiled once, for all of them.
file(GENERATE OUTPUT meshlod.c CONTENT "#define MESHLOD_IMPLEMENTATION\n#include \"meshlod.h\"\n")
add_library(meshlod_implementation STATIC EXCLUDE_FROM_ALL "${CMAKE_CURRENT_BINARY_DIR}/meshlod.c")
meshlod_set_up_sources(meshlod_implementation)
target_link_libraries(meshlod_implementation PUBLIC meshlod::meshlod)

if(MESHLOD_BUILD_TOOL OR MESHLOD_BUILD_VIEWER)
    find_package(assimp CONFIG REQUIRED)
    find_package(jansson CONFIG REQUIRED)
    find_package(PNG REQUIRED)
    find_package(xxHash CONFIG QUIET) # only its CMake build installs a package
    add_library(meshlod_xxhash INTERFACE)
    meshlod_link_dependency(meshlod_xxhash xxhash "" kind xxHash::xxhash)
    if(NOT kind)
        message(FATAL_ERROR "The tool needs xxHash: add its prefix to CMAKE_PREFIX_PATH")
    endif()

    file(GLOB_RECURSE sources CONFIGURE_DEPENDS common/*.c)
    add_library(meshlod_common STATIC ${sources})
    meshlod_set_up_sources(meshlod_common)
    target_link_libraries(meshlod_common PUBLIC meshlod_implementation assimp::assimp jansson::jansson PNG::PNG
                                                meshlod_xxhash)
    if(MESHLOD_NO_DRACO)
        target_compile_definitions(meshlod_common PRIVATE NO_DRACO)
    else()
        find_package(draco CONFIG REQUIRED)
        target_sources(meshlod_common PRIVATE common/gltf/draco.cpp)
        target_link_libraries(meshlod_common PUBLIC draco::draco)
    endif()
endif()

if(MESHLOD_BUILD_TOOL)
    file(GLOB sources CONFIGURE_DEPENDS tool/*.c)
    meshlod_add_program(meshlod_tool ${sources})
    set_target_properties(meshlod_tool PROPERTIES OUTPUT_NAME meshlod)
    target_link_libraries(meshlod_tool PRIVATE meshlod_common)
endif()

if(MESHLOD_BUILD_VIEWER)
    add_subdirectory(viewer)
endif()

# Each example holds the implementation. With its guard defined, it takes the one that is compiled already.
if(MESHLOD_BUILD_EXAMPLES)
    file(GLOB sources CONFIGURE_DEPENDS *.c)
    foreach(source IN LISTS sources)
        get_filename_component(name "${source}" NAME_WE)
        meshlod_add_program(meshlod-${name} "${source}")
        target_compile_definitions(meshlod-${name} PRIVATE MESHLOD_IMPL_H)
        target_link_libraries(meshlod-${name} PRIVATE meshlod_implementation)
    endforeach()
endif()

if(MESHLOD_BUILD_D3D12)
    add_subdirectory(d3d12)
endif()
