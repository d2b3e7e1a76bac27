# Builds as part of ../CMakeLists.txt, or alone: it needs only a C compiler and Linux.
cmake_minimum_required(VERSION 3.18)
project(iorig-placement VERSION 0.1.0 LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
find_package(Threads REQUIRED)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-unused-parameter)
if(IORIG_WERROR)
  add_compile_options(-Werror)
endif()

add_library(
  placement-core OBJECT
  src/api.c
  src/job.c
  src/lustre.c
  src/lustre_targets.c
  src/names.c
  src/paths.c
  src/placer.c
  src/policy.c
  src/roles.c
  src/settings.c
  src/site.c
  src/stand_in.c
  src/support.c
  src/topology.c)
target_include_directories(placement-core PUBLIC include src)

add_library(iorig_placement SHARED preload/creating.c preload/mpi_open.c preload/watch.c
                                   $<TARGET_OBJECTS:placement-core>)
add_library(iorig::placement ALIAS iorig_placement)
target_include_directories(iorig_placement PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           PRIVATE src)
target_link_libraries(iorig_placement PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Programs that load it keep its hooks, so it must stay. Binding on first use takes much stack.
target_link_options(iorig_placement PRIVATE LINKER:-z,nodelete,-z,now)

add_executable(iorig-placement tool/files.c tool/main.c tool/run.c tool/topology.c)
add_dependencies(iorig-placement iorig_placement)
target_compile_definitions(iorig-placement PRIVATE VERSION="${PROJECT_VERSION}")
target_link_libraries(iorig-placement PRIVATE placement-core ${CMAKE_DL_LIBS})
# The library is where CMake installed it, where pip moved that to, or in the build tree.
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(iorig-placement PROPERTIES BUILD_RPATH $ORIGIN
                      INSTALL_RPATH "$ORIGIN/${libraries};$ORIGIN/../lib")
# The older kind of run path, which LD_LIBRARY_PATH cannot overrule with another version's library.
target_link_options(iorig-placement PRIVATE LINKER:--disable-new-dtags)

install(TARGETS iorig_placement iorig-placement)
install(FILES include/iorig_placement.h TYPE INCLUDE)

# Written by hand: an exported one would hold the paths that pip stages a wheel in.
file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(iorig_placement-config.cmake.in iorig_placement-config.cmake @ONLY)
write_basic_package_version_file(iorig_placement-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/iorig_placement-config.cmake
              ${PROJECT_BINARY_DIR}/iorig_placement-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/iorig_placement)
