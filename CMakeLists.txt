cmake_minimum_required(VERSION 3.25)
project(Tusk VERSION 0.1.0 LANGUAGES CXX)

option(TUSK_BUILD_TESTS "Define the test targets, which `--target tests` builds" ON)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(proto)
tusk_add_subdirectories(src)
if(EXISTS ${PROJECT_SOURCE_DIR}/examples/CMakeLists.txt)
  add_subdirectory(examples)
endif()

if(TUSK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
