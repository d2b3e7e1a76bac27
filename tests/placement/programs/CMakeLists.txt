# The library alone, under the sanitizers, with the programs that the tests drive it by.
cmake_minimum_required(VERSION 3.18)
project(placement-tests LANGUAGES C)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_definitions(_GNU_SOURCE)

add_library(mock_lustre SHARED mock_lustre.c)
# The sanitizers need a large stack and their own allocator.
add_executable(awkward awkward.c)

set(IORIG_WERROR ON)
add_compile_options(-g -fsanitize=address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=address,undefined)
add_subdirectory(../../../native/placement placement)

add_executable(calls calls.c)
add_executable(api api.c)
target_link_libraries(api PRIVATE iorig::placement)
