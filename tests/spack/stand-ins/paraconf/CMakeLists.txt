cmake_minimum_required(VERSION 3.5)
project(paraconf-stand-in C)

option(BUILD_FORTRAN "" ON)
option(BUILD_TESTING "" ON)
if(BUILD_FORTRAN OR BUILD_TESTING)
  message(FATAL_ERROR "Fortran or the tests were left on")
endif()

add_library(paraconf paraconf.c)
target_include_directories(paraconf PRIVATE include)
target_link_libraries(paraconf yaml)
install(TARGETS paraconf)
install(FILES include/paraconf.h DESTINATION include)
