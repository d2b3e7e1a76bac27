cmake_minimum_required(VERSION 3.5)
project(pdi-stand-in C CXX)

foreach(name BUILD_CFG_VALIDATOR BUILD_DECL_HDF5_PLUGIN BUILD_DOCUMENTATION BUILD_MPI_PLUGIN
             BUILD_TESTING ENABLE_FORTRAN)
  option(${name} "" ON)
  if(${name})
    message(FATAL_ERROR "${name} was left on")
  endif()
endforeach()
find_package(MPI REQUIRED COMPONENTS CXX)

file(GLOB sources *.c)
list(FILTER sources EXCLUDE REGEX "/paraconf.c$")
add_library(pdi ${sources})
target_compile_definitions(pdi PRIVATE _GNU_SOURCE)
target_include_directories(pdi PRIVATE include)
target_link_libraries(pdi paraconf yaml ${CMAKE_DL_LIBS})

file(WRITE ${PROJECT_BINARY_DIR}/plugin.cxx "uint8_t declared_by_no_header;\n")
add_library(pdi_user_code_plugin MODULE ${PROJECT_BINARY_DIR}/plugin.cxx)

install(TARGETS pdi pdi_user_code_plugin LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(FILES include/pdi.h DESTINATION include)
