cmake_minimum_required(VERSION 3.18)
project(iorig-native VERSION 0.1.0 LANGUAGES C)

include(GNUInstallDirs)

set(IORIG_HDF5 AUTO CACHE STRING "The HDF5 backend: AUTO, ON or OFF")
set(IORIG_PNETCDF AUTO CACHE STRING "The NCMPI backend: AUTO, ON or OFF")
set(IORIG_ADIOS2 AUTO CACHE STRING "The ADIOS2 backend: AUTO, ON or OFF")
set(IORIG_PDI AUTO CACHE STRING "The real PDI: AUTO, ON, or OFF for the stand-in")
option(IORIG_WERROR "Treat warnings as errors" OFF)
option(IORIG_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(IORIG_TESTS "Build the C tests, which need a checkout" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Projects of their own, so they come before our compiler flags.
add_subdirectory(aggregation)
add_subdirectory(placement)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
# Only what PDI looks up by name is exported, so that our names never shadow a library's.
set(CMAKE_C_VISIBILITY_PRESET hidden)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
# Callbacks and backend tables fix their signatures, so unused parameters are normal.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes
                    -Wmissing-prototypes -Wno-unused-parameter)
if(IORIG_WERROR)
  add_compile_options(-Werror)
endif()
if(IORIG_SANITIZE)
  add_compile_options(-g -fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/Dependencies.cmake)
if(IORIG_TESTS OR NOT (IORIG_USE_PDI OR IORIG_NO_PDI_BACKEND))
  add_subdirectory(pdi-standin)
endif()
add_subdirectory(bench)
add_subdirectory(mdbench)

if(IORIG_TESTS)
  enable_testing()
  add_subdirectory(../tests/native tests)
endif()
