# The fuzzer is a project of its own, with only the sources that the readers need. scripts/fuzz builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(heddle_fuzzer LANGUAGES C CXX)
set(root ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/Dependencies.cmake)

set(sources analysis/effects_file.cpp ir/walk.cpp
  model/platform_toml.cpp model/profile_bytes.cpp model/profile_file.cpp model/profile_merge.cpp model/profile_raw.cpp
  model/profile_shape.cpp partition/divide.cpp partition/read.cpp partition/scanner.cpp
  plan/consistency.cpp plan/place.cpp plan/plan.cpp plan/print.cpp plan/read.cpp plan/words.cpp
  support/files.cpp support/interrupt.cpp support/spelling.cpp support/text.cpp)
list(TRANSFORM sources PREPEND ${root}/src/)
add_executable(fuzzer fuzzer.cpp readers.cpp ${sources} ${root}/runtime/mpi/heddle_graph.c)

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_features(fuzzer PRIVATE cxx_std_20)
target_compile_definitions(fuzzer PRIVATE _GLIBCXX_ASSERTIONS)
target_compile_options(fuzzer PRIVATE -O1 -gline-tables-only -Wno-deprecated-declarations ${sanitizers})
target_include_directories(fuzzer PRIVATE ${root}/src ${root}/runtime/mpi)
target_link_options(fuzzer PRIVATE ${sanitizers})
target_link_libraries(fuzzer PRIVATE fmt::fmt tomlplusplus::tomlplusplus llvm_support)
