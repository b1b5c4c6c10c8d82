cmake_minimum_required(VERSION 3.21)
project(user C)
find_package(Heddle 0.1 REQUIRED)

add_library(stir STATIC)
heddle_parallelize(stir "--heddle-plan=the plan.parspec")
target_sources(stir PRIVATE stir.c)

add_executable(app main.c)
target_link_libraries(app PRIVATE stir)
heddle_parallelize(app "--heddle-plan=the plan.parspec" --heddle-platform=arm4 ${MORE})
