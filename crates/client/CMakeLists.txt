# Use with add_subdirectory. It defines fofx::client (static) and fofx::client_shared.
cmake_minimum_required(VERSION 3.22)
project(fofx_client LANGUAGES C)

set(FOFX_CLIENT_LIBRARY_DIR "" CACHE PATH "A folder with the built fofx_client libraries; if empty, cargo builds them")
set(FOFX_CLIENT_RUST_TARGET "" CACHE STRING "The Rust target to build for, such as i686-pc-windows-msvc; if empty, the host")

set(folder "${FOFX_CLIENT_LIBRARY_DIR}")
if(NOT folder)
    set(target_dir "${CMAKE_CURRENT_BINARY_DIR}/cargo")
    cmake_path(APPEND folder "${target_dir}" ${FOFX_CLIENT_RUST_TARGET} release)
endif()
set(static "${folder}/${CMAKE_STATIC_LIBRARY_PREFIX}fofx_client${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(shared "${folder}/${CMAKE_SHARED_LIBRARY_PREFIX}fofx_client${CMAKE_SHARED_LIBRARY_SUFFIX}")
if(MSVC)
    set(import "${folder}/fofx_client.dll.lib")
elseif(WIN32)
    set(shared "${folder}/fofx_client.dll")
    set(import "${folder}/libfofx_client.dll.a")
endif()

# What Rust's standard library and tokio need from the system.
if(WIN32)
    set(system_libraries advapi32 bcrypt dbghelp ntdll userenv ws2_32)
elseif(APPLE)
    set(system_libraries iconv)
else()
    find_package(Threads REQUIRED)
    set(system_libraries ${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS} m)
endif()

add_library(fofx::client STATIC IMPORTED GLOBAL)
set_target_properties(fofx::client PROPERTIES
    IMPORTED_LOCATION "${static}"
    INTERFACE_LINK_LIBRARIES "${system_libraries}")
add_library(fofx::client_shared SHARED IMPORTED GLOBAL)
set_target_properties(fofx::client_shared PROPERTIES
    IMPORTED_LOCATION "${shared}"
    IMPORTED_IMPLIB "${import}"
    IMPORTED_NO_SONAME TRUE)
set_target_properties(fofx::client fofx::client_shared PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}/include")

if(NOT FOFX_CLIENT_LIBRARY_DIR)
    find_program(FOFX_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" "$ENV{USERPROFILE}/.cargo/bin" REQUIRED)
    if(FOFX_CLIENT_RUST_TARGET)
        set(target_option --target "${FOFX_CLIENT_RUST_TARGET}")
    endif()
    add_custom_target(fofx_client_cargo
        COMMAND "${FOFX_CARGO}" build --release --locked --package fofx-client --target-dir "${target_dir}" ${target_option}
        BYPRODUCTS "${static}" "${shared}" ${import}
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        USES_TERMINAL VERBATIM)
    add_dependencies(fofx::client fofx_client_cargo)
    add_dependencies(fofx::client_shared fofx_client_cargo)
endif()
