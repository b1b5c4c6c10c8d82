find_package(Clang REQUIRED CONFIG HINTS /usr/lib/llvm-19/lib/cmake/clang)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "heddle needs Clang 19 or newer, and found ${LLVM_PACKAGE_VERSION}")
endif()
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(Threads REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

add_library(llvm_support INTERFACE)
target_include_directories(llvm_support SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(llvm_support INTERFACE LLVM)

# libLLVM exports a different isl, so ours is linked statically and kept hidden.
find_library(ISL_LIBRARY libisl.a REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)
add_library(isl INTERFACE)
target_link_libraries(isl INTERFACE ${ISL_LIBRARY} ${GMP_LIBRARY})
target_link_options(isl INTERFACE LINKER:--exclude-libs,libisl.a)

# METIS is optional. Without it, this target is empty.
option(HEDDLE_METIS "Use METIS if it is installed" ON)
find_path(METIS_INCLUDE_DIR metis.h)
find_library(METIS_LIBRARY metis)
add_library(optional_metis INTERFACE)
if(HEDDLE_METIS AND METIS_INCLUDE_DIR AND METIS_LIBRARY)
  target_include_directories(optional_metis SYSTEM INTERFACE ${METIS_INCLUDE_DIR})
  target_link_libraries(optional_metis INTERFACE ${METIS_LIBRARY})
  target_compile_definitions(optional_metis INTERFACE HEDDLE_METIS)
else()
  message(STATUS "Building without METIS: heddle partition will have no --method metis")
endif()

# d3 5 goes into report.html, and so does its licence.
find_file(D3 d3.min.js PATHS /usr/share/nodejs/d3/dist NO_DEFAULT_PATH REQUIRED)
find_file(D3_LICENCE copyright PATHS /usr/share/doc/node-d3 NO_DEFAULT_PATH REQUIRED)
