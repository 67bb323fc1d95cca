# What every program of examples/ needs, on any system.
include_guard(GLOBAL)

set(MESHLOD_EXAMPLES_DIR "${CMAKE_CURRENT_LIST_DIR}")
set(MESHLOD_PROGRAM_DIR "${CMAKE_BINARY_DIR}/bin")
if(MINGW)
    enable_language(RC)
endif()

function(meshlod_set_up_sources target)
    get_filename_component(root "${MESHLOD_EXAMPLES_DIR}" DIRECTORY)
    target_include_directories(${target} PRIVATE "${root}")
    set_target_properties(${target} PROPERTIES C_STANDARD 99 CXX_STANDARD 17)
    if(WIN32)
        target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS _CRT_NONSTDC_NO_WARNINGS)
    else()
        target_compile_definitions(${target} PRIVATE _XOPEN_SOURCE=700)
    endif()
    # Without contraction, the CPU rounds as the shaders do.
    target_compile_options(${target} PRIVATE $<IF:$<BOOL:${MSVC}>,/utf-8,-ffp-contract=off>)
endfunction()

# Programs go to bin/ in every configuration, and find their shaders from there. On Windows a manifest makes their
# paths UTF-8: MSVC's linker takes it as it is, and MinGW's as a resource.
function(meshlod_add_program target)
    add_executable(${target} ${ARGN})
    meshlod_set_up_sources(${target})
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${MESHLOD_PROGRAM_DIR}>"
                                               INSTALL_RPATH_USE_LINK_PATH ON)
    if(MINGW)
        target_sources(${target} PRIVATE "${MESHLOD_EXAMPLES_DIR}/common/utf8.rc")
    elseif(WIN32)
        target_sources(${target} PRIVATE "${MESHLOD_EXAMPLES_DIR}/common/utf8.manifest")
    endif()
    install(TARGETS ${target} RUNTIME DESTINATION bin)
endfunction()
