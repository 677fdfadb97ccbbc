cmake_minimum_required(VERSION 3.22)
project(fofx_opengl_example LANGUAGES CXX)

add_subdirectory(../../crates/client fofx_client)
find_package(glfw3 3.3 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(epoxy REQUIRED IMPORTED_TARGET epoxy)

add_executable(viewer viewer.cpp)
target_compile_features(viewer PRIVATE cxx_std_17)
target_link_libraries(viewer PRIVATE fofx::client glfw PkgConfig::epoxy)
