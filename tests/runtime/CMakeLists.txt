set(runtime ${CMAKE_CURRENT_SOURCE_DIR}/../../runtime)
include_directories(${runtime})
add_compile_definitions(_GNU_SOURCE)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_C_FLAGS_RELEASE "-O1 -g")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(runtime_header OBJECT header.c)
target_compile_options(runtime_header PRIVATE -std=c89 -pedantic)

add_library(runtime_without_pipelines OBJECT ${runtime}/heddle.c)
target_compile_definitions(runtime_without_pipelines PRIVATE HEDDLE_NO_PIPELINES HEDDLE_NO_NESTS HEDDLE_NO_IRREGULAR)

set(plain_flags "")
set(tsan_flags -fsanitize=thread)
set(asan_flags -fsanitize=address,undefined -fno-sanitize-recover=all)
foreach(build plain tsan asan)
  add_library(runtime_${build} OBJECT ${runtime}/heddle.c)
  target_compile_options(runtime_${build} PUBLIC ${${build}_flags})
  target_link_options(runtime_${build} PUBLIC ${${build}_flags})
endforeach()

# Without an operating system, on three cores: with room for the other builds' cases, and with little.
set(board_flags HEDDLE_ARENA_BYTES=0x4000000 HEDDLE_PAGE_BYTES=4096)
set(small_board_flags HEDDLE_ARENA_BYTES=65536 HEDDLE_FIFO_BYTES=16384)
foreach(build board small_board)
  add_library(runtime_${build} OBJECT ${runtime}/heddle.c pthread_board.c)
  target_include_directories(runtime_${build} PRIVATE ${runtime}/board)
  target_compile_definitions(runtime_${build} PUBLIC HEDDLE_BOARD HEDDLE_BOARD_CORES=3 ${${build}_flags})
endforeach()
target_compile_options(runtime_board PUBLIC ${tsan_flags})
target_link_options(runtime_board PUBLIC ${tsan_flags})

# Runs CASES of PROGRAM.c in each of BUILDS, on each number of THREADS.
function(runtime_tests program)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "BUILDS;THREADS;CASES")
  foreach(build ${arg_BUILDS})
    set(target runtime_${program}_${build})
    if(NOT TARGET ${target})
      add_executable(${target} ${program}.c)
      target_link_libraries(${target} PRIVATE runtime_${build} m)
    endif()
    foreach(case ${arg_CASES})
      foreach(threads ${arg_THREADS})
        set(test runtime.${case}.${build}.${threads})
        add_test(NAME ${test} COMMAND ${target} ${case})
        set_tests_properties(${test} PROPERTIES TIMEOUT 60 ENVIRONMENT
          "HEDDLE_THREADS=${threads};TSAN_OPTIONS=atexit_sleep_ms=0;LIBRARY=$<TARGET_FILE:runtime_library>")
      endforeach()
    endforeach()
  endforeach()
endfunction()

add_library(runtime_library MODULE library.c)
target_link_libraries(runtime_library PRIVATE runtime_plain)

runtime_tests(loops BUILDS plain tsan asan THREADS 2 5
  CASES schedules stress fixed_runs nested error_numbers floating_point)
runtime_tests(loops BUILDS plain THREADS 1 CASES fixed_runs)
runtime_tests(privates BUILDS tsan asan THREADS 3
  CASES scratch copy_in keep_last reductions float_sum nested_copies refusals)
runtime_tests(privates BUILDS asan THREADS 1 CASES float_sum)
runtime_tests(nesting BUILDS plain tsan THREADS 2 5 CASES cores_come_back nothing_spare trees inheritance)
runtime_tests(nesting BUILDS tsan asan THREADS 4
  CASES all_four_meet copies_of_copies named_cores_hold exits_do_not_nest)
runtime_tests(nesting BUILDS plain THREADS 2 CASES stale_records other_cpus forks_and_exits)
runtime_tests(nests BUILDS plain tsan THREADS 2 5 CASES tiles waves slow_leader inside_loops carried_state)
runtime_tests(nests BUILDS asan THREADS 1 3 CASES tiles waves nest_memory)
runtime_tests(nests BUILDS plain THREADS 2 CASES step_profit nest_stats)
runtime_tests(guards BUILDS plain asan THREADS 2 CASES ranges rows random_rows allocators)
runtime_tests(guards BUILDS plain tsan THREADS 2 CASES reused_memory)
runtime_tests(guards BUILDS plain THREADS 2 CASES full_table)
runtime_tests(profit BUILDS plain THREADS 2 CASES small_work overestimate underestimate growing costly_copies)
runtime_tests(process BUILDS plain THREADS 3 CASES forks stats no_threads big_stack signals idle_workers unloading)
runtime_tests(process BUILDS plain THREADS 1 9999 2x CASES two_regions)
runtime_tests(pipelines BUILDS tsan THREADS 2 5 CASES dealt staged named_threads phases)
runtime_tests(pipelines BUILDS asan THREADS 3 CASES dealt named_threads surroundings bad_pipelines)
runtime_tests(streams BUILDS plain tsan THREADS 3 CASES conversation exits)
runtime_tests(streams BUILDS plain THREADS 2 4
  CASES faults handlers broken_pipe wide_stage narrow_stage tiny_streams no_workers)

runtime_tests(board BUILDS small_board THREADS 3
  CASES full_arena churn placement small_fifos late_fault recursive_lock long_idle)
runtime_tests(loops BUILDS board THREADS 3 CASES schedules fixed_runs error_numbers floating_point)
runtime_tests(privates BUILDS board THREADS 3 CASES copy_in keep_last reductions float_sum)
runtime_tests(nests BUILDS board THREADS 3 CASES tiles waves)
runtime_tests(pipelines BUILDS board THREADS 3 CASES dealt staged)

# The board's cases would notice a missing cache hook.
foreach(hook clean invalidate)
  add_test(NAME runtime.board_without_${hook} COMMAND runtime_loops_board schedules)
  set_tests_properties(runtime.board_without_${hook} PROPERTIES TIMEOUT 60
    ENVIRONMENT "BOARD_OMITS=${hook};TSAN_OPTIONS=halt_on_error=1" PASS_REGULAR_EXPRESSION "data race")
endforeach()

# Runs the cases of PART.c against mpi/heddle_PART.c, which needs neither MPI nor threads. Any output fails them.
function(library_tests part)
  add_executable(runtime_${part} ${part}.c ${runtime}/mpi/heddle_${part}.c)
  target_compile_options(runtime_${part} PRIVATE -std=c11 ${asan_flags})
  target_link_options(runtime_${part} PRIVATE ${asan_flags})
  foreach(case ${ARGN})
    add_test(NAME runtime.${part}.${case} COMMAND runtime_${part} ${case})
    set_tests_properties(runtime.${part}.${case} PROPERTIES TIMEOUT 60 FAIL_REGULAR_EXPRESSION ".")
  endforeach()
endfunction()

library_tests(graph any_bisection any_exchange any_metis grid_cuts drop matching placement)
library_tests(monitor page big_page snapshot orders unwritable)
target_link_libraries(runtime_graph PRIVATE optional_metis)

# This program holds two copies of the runtime.
target_sources(runtime_process_plain PRIVATE ${runtime}/heddle.c)

function(expect_output test)
  string(CONCAT expected ${ARGN})
  set_property(TEST runtime.${test} APPEND PROPERTY ENVIRONMENT HEDDLE_STATS=1)
  set_property(TEST runtime.${test} PROPERTY PASS_REGULAR_EXPRESSION "^${expected}$")
endfunction()

expect_output(stats.plain.3
  "heddle: mixed.c:1 loop parallel=1 sequential=0 guard_failed=0\n"
  "heddle: mixed.c:1 loop parallel=3 sequential=2 guard_failed=1\n"
  "heddle: tiny.c:1 loop parallel=0 sequential=1000 guard_failed=0\n")
expect_output(nest_stats.plain.2
  "heddle: nest.c:1 affine parallel=2 sequential=3 guard_failed=1 tiled=3 waves=2\n"
  "heddle: nest.c:1 affine parallel=0 sequential=1 guard_failed=0 tiled=0\n")
expect_output(two_regions.plain.1 "heddle: twice.c:1 loop parallel=0 sequential=2 guard_failed=0\n")
expect_output(two_regions.plain.9999 "heddle: twice.c:1 loop parallel=2 sequential=0 guard_failed=0\n")
expect_output(two_regions.plain.2x "heddle: warning: ignoring HEDDLE_THREADS=2x[^\n]*\nheddle: twice[^\n]*\n")
