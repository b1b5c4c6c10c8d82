# Built only on request: cmake --build build --target search_bench
add_executable(search_bench EXCLUDE_FROM_ALL search_bench.cpp)
target_include_directories(search_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
target_compile_definitions(search_bench PRIVATE HEDDLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(search_bench PRIVATE heddle_search)
