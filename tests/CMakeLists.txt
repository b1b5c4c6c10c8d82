# Unit tests: one GoogleTest program for each unit/*_test.cpp.
find_package(GTest REQUIRED CONFIG)
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.cpp)
foreach(source IN LISTS unit_tests)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_definitions(${name} PRIVATE HEDDLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE heddle_frontend heddle_emit heddle_search GTest::gmock GTest::gtest_main)
  if(first_test)
    target_precompile_headers(${name} REUSE_FROM ${first_test})
  else()
    target_precompile_headers(${name} PRIVATE ${common_headers} <gmock/gmock.h>)
    set(first_test ${name})
  endif()
  add_test(NAME unit/${name} COMMAND ${name})
endforeach()
target_link_libraries(cli_test PRIVATE heddle_cli)
target_link_libraries(profile_test PRIVATE heddle_cli)
target_link_libraries(front_report_test PRIVATE heddle_report)
target_link_libraries(nest_test PRIVATE isl)

set_property(TARGET objectives_test platform_test PROPERTY LINK_LIBRARIES heddle_model GTest::gmock GTest::gtest_main)
target_link_libraries(calibration_test PRIVATE heddle_cli)
set_property(TARGET simulate_test simulate_random_test ranks_test PROPERTY LINK_LIBRARIES
  heddle_model GTest::gmock GTest::gtest_main)
set_property(TARGET pick_test search_test PROPERTY LINK_LIBRARIES heddle_search GTest::gmock GTest::gtest_main)
set_property(TARGET traces_test PROPERTY LINK_LIBRARIES
  heddle_report nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
target_sources(corpus_test PRIVATE fuzz/readers.cpp fuzz/fuzzer.cpp) # The second only so that it is compiled and linted.
set_property(TARGET corpus_test PROPERTY LINK_LIBRARIES heddle_model heddle_partition GTest::gmock GTest::gtest_main)

add_subdirectory(runtime)

# lit and FileCheck. `tests/run-lit FILE` in the build directory runs one test.
find_file(LIT lit.py HINTS ${LLVM_INSTALL_PREFIX}/build/utils/lit REQUIRED)
file(GENERATE OUTPUT run-lit CONTENT "#!/bin/sh
exec '${Python3_EXECUTABLE}' '${LIT}' --verbose '-Dheddle=$<TARGET_FILE:heddle>' \\
  '-Dllvm_tools=${LLVM_TOOLS_BINARY_DIR}' '-Doutput=${CMAKE_CURRENT_BINARY_DIR}/lit-output' \"$@\"
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
foreach(suite cli install lit)
  add_test(NAME ${suite} COMMAND ${CMAKE_CURRENT_BINARY_DIR}/run-lit -j1 ${CMAKE_CURRENT_SOURCE_DIR}/${suite})
  set_tests_properties(${suite} PROPERTIES COST 100)
endforeach()

# Whole programs, built with and without heddle.
function(same_output name)
  add_test(NAME ${name}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tools/same_output.py --heddle $<TARGET_FILE:heddle> ${ARGN})
endfunction()

file(GLOB traps CONFIGURE_DEPENDS traps/*.c)
same_output(traps/default --each ${traps})
same_output(traps/forced --each --least-parallel 25 ${traps} -- --heddle-force=loop)
same_output(traps/tasks --each --least-parallel 5 ${traps} -- --heddle-force=tasks)
same_output(traps/irregular --each ${traps} -- --heddle-force=irregular)
same_output(traps/affine --each --least-parallel 20 ${traps} -- --heddle-force=affine)
foreach(mapping dealt staged)
  same_output(traps/${mapping} --each --least-parallel 25 ${traps} -- --heddle-force=pipeline --heddle-mapping=${mapping})
endforeach()
same_output(traps/mpi --each --counts 2,3 --least-parallel 20 ${traps} -- --heddle-emit=mpi --heddle-force=loop)
same_output(traps/races --each --mode races ${traps} -- --heddle-force=loop)
foreach(strategy loop pipeline affine)
  same_output(traps/clang-warnings-${strategy} --each --mode warnings ${traps} -- --heddle-force=${strategy})
  set_tests_properties(traps/clang-warnings-${strategy} PROPERTIES ENVIRONMENT HEDDLE_CC=${LLVM_TOOLS_BINARY_DIR}/clang)
endforeach()
set_tests_properties(traps/default traps/forced traps/races traps/dealt traps/staged traps/affine PROPERTIES COST 100)

file(GLOB cases CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*/case.toml)
foreach(case IN LISTS cases)
  cmake_path(GET case PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.f)
  if(sources)
    same_output(examples/${name} --case ${folder} ${sources})
  endif()
endforeach()
foreach(name euler flow heat matmul md sor)
  set(folder ${PROJECT_SOURCE_DIR}/examples/${name})
  file(GLOB sources ${folder}/*.c ${folder}/*.f)
  same_output(examples/${name}-mpi --counts 1,2,3,4 --least-parallel 1 --case ${folder} ${sources} -- --heddle-emit=mpi)
endforeach()

# A short campaign of random programs. scripts/campaign runs a long one.
function(campaign name)
  add_test(NAME campaign/${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tools/campaign.py
    --heddle $<TARGET_FILE:heddle> --keep ${PROJECT_BINARY_DIR}/campaign ${ARGN})
endfunction()
campaign(generated generated=1-10 --least-parallel 5)
campaign(csmith csmith=1-5)

# An example of each strategy on other targets, and the traps that depend on the target.
function(cross target)
  add_test(NAME cross/${target}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/tools/cross.py --heddle $<TARGET_FILE:heddle>
            ${target} --examples ${ARGN})
endfunction()
cross(aarch64 loop:plain_char_subscript)
cross(arm loop:size_t_step_back staged:packets irregular:euler)
cross(an521 loop:number_conversions)
cross(pthreads loop:heat)
