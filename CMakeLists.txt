# Gives the target meshlod::meshlod to add_subdirectory and FetchContent. The tool and the tests are built by make.
cmake_minimum_required(VERSION 3.16)

file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/meshlod.h" number REGEX "^#define MESHLOD_VERSION ")
string(REGEX REPLACE "^[^0-9]*([0-9]+).*" "\\1" number "${number}")
math(EXPR major "${number} / 10000")
math(EXPR minor "${number} / 100 % 100")
math(EXPR patch "${number} % 100")
project(meshlod VERSION ${major}.${minor}.${patch} LANGUAGES C)

include(cmake/meshlod-target.cmake)
add_library(meshlod INTERFACE)
add_library(meshlod::meshlod ALIAS meshlod)
meshlod_describe_target(meshlod "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/shaders" "" problem)
if(problem)
    message(FATAL_ERROR "${problem}")
endif()

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    set(VERSION ${PROJECT_VERSION})
    foreach(name meshlod-config.cmake meshlod-config-version.cmake)
        configure_file(cmake/${name}.in ${name} @ONLY)
        install(FILES "${PROJECT_BINARY_DIR}/${name}" DESTINATION share/cmake/meshlod)
    endforeach()
    install(FILES cmake/meshlod-target.cmake DESTINATION share/cmake/meshlod)
    install(FILES meshlod.h meshlod_impl.h DESTINATION include OPTIONAL) # the archive has just the first
    install(DIRECTORY shaders DESTINATION share/meshlod)
endif()
