cmake_minimum_required(VERSION 3.25)
project(heddle VERSION 0.1.0 DESCRIPTION "source-to-source parallelizing compiler for C" LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests and benchmarks" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  execute_process(COMMAND ${CCACHE} --get-config base_dir OUTPUT_VARIABLE ccache_base OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(ccache_base)
    cmake_path(IS_PREFIX ccache_base ${PROJECT_SOURCE_DIR} paths_are_relative)
  endif()
endif()

# The program must not hold the paths of this checkout. Below its base_dir, ccache sees to that.
if(NOT paths_are_relative)
  add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/= -fmacro-prefix-map=${PROJECT_BINARY_DIR}/=)
endif()

add_compile_options(-Wall -Wextra -Werror $<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers>)

# These are precompiled. scripts/lint parses each file without them, and so finds a missing include.
set(common_headers <algorithm> <cmath> <deque> <filesystem> <functional> <map> <memory> <numeric> <optional> <ranges>
  <set> <span> <string> <unordered_map> <unordered_set> <variant> <vector> <fmt/format.h>)

include(cmake/Dependencies.cmake)
add_subdirectory(src)
add_subdirectory(packaging)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(tests)
endif()
