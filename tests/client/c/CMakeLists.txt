cmake_minimum_required(VERSION 3.22)
project(fofx_c_test LANGUAGES C)

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Werror -pedantic -fsanitize=address)
add_link_options(-fsanitize=address)
add_subdirectory(../../../crates/client fofx_client)

add_executable(listen_static listen.c)
target_link_libraries(listen_static PRIVATE fofx::client)
add_executable(listen_shared listen.c)
target_link_libraries(listen_shared PRIVATE fofx::client_shared)
