cmake_minimum_required(VERSION 3.18)
project(checkpoint LANGUAGES C)

find_package(iorig_placement 0.1 REQUIRED)
add_executable(checkpoint checkpoint.c)
target_link_libraries(checkpoint PRIVATE iorig::placement)
