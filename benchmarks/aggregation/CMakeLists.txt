# The programs behind ../aggregation*.py.
cmake_minimum_required(VERSION 3.18)
project(aggregation-benchmarks LANGUAGES C)

set(CMAKE_BUILD_TYPE Release)
add_subdirectory(../../native/aggregation aggregation EXCLUDE_FROM_ALL)
add_executable(sweep sweep.c)
target_link_libraries(sweep iorig_aggregation aggregation-workload)
add_executable(planning planning.c)
target_link_libraries(planning aggregation-pure)
add_executable(writes writes.c)
target_link_libraries(writes aggregation-workload)
