# Builds as part of ../CMakeLists.txt, or alone: it needs only MPI.
cmake_minimum_required(VERSION 3.18)
project(iorig-aggregation VERSION 0.1.0 LANGUAGES C)

include(GNUInstallDirs)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.0 REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow)
if(IORIG_WERROR)
  add_compile_options(-Werror)
endif()

# Needs no MPI to run, so tests and benchmarks can drive it at any scale.
add_library(aggregation-pure STATIC src/choice.c src/coverage.c src/layout.c src/policy.c
                                    src/request.c src/stripes.c src/survey.c)
target_include_directories(aggregation-pure PUBLIC src)
target_link_libraries(aggregation-pure PUBLIC MPI::MPI_C)

add_library(
  iorig_aggregation SHARED
  src/channel.c
  src/contents.c
  src/direct.c
  src/exchange.c
  src/file.c
  src/flatten.c
  src/fortran.c
  src/interpose.c
  src/node.c
  src/rounds.c
  src/scatter.c
  src/settings.c
  src/storage.c
  src/tally.c
  src/team.c
  src/transfer.c
  src/window.c)
target_include_directories(iorig_aggregation PUBLIC include)
target_link_libraries(iorig_aggregation PUBLIC MPI::MPI_C PRIVATE aggregation-pure Threads::Threads rt)

add_library(aggregation-workload STATIC hpio/workload.c)
target_include_directories(aggregation-workload PUBLIC hpio)
target_link_libraries(aggregation-workload PUBLIC MPI::MPI_C)

add_executable(iorig-hpio hpio/main.c hpio/options.c hpio/preload.c hpio/report.c)
file(RELATIVE_PATH libraries_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(iorig-hpio PRIVATE VERSION="${PROJECT_VERSION}"
                                              LIBRARY_FOLDER="${libraries_from_programs}")
target_link_libraries(iorig-hpio PRIVATE aggregation-workload aggregation-pure m ${CMAKE_DL_LIBS})

install(TARGETS iorig_aggregation iorig-hpio)
install(FILES include/iorig_aggregation.h TYPE INCLUDE)
