# Builds the wheel. The C code is a project of its own, in native/.
cmake_minimum_required(VERSION 3.18)
project(iorig-wheel LANGUAGES NONE)

# The wheel carries the checkout's layout, so that images can be built from an installed iorig.
if(NOT SKBUILD_STATE STREQUAL "editable")
  set(tree ${SKBUILD_PLATLIB_DIR}/iorig/_tree)
  install(FILES CMakeLists.txt LICENSE README.md pyproject.toml DESTINATION ${tree})
  foreach(folder containers environments native recipes scripts sites slurm-testbed spack-repo src)
    install(
      DIRECTORY ${folder}
      DESTINATION ${tree}
      OPTIONAL USE_SOURCE_PERMISSIONS
      REGEX "/(__pycache__|\\.spack-env|spack\\.lock)$" EXCLUDE)
  endforeach()
endif()

option(IORIG_ENGINE "Build iorig-bench where a C compiler and MPI are found" ON)
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  message(STATUS "The engine and the libraries need Linux: this iorig will measure on the testbed only")
elseif(IORIG_ENGINE)
  include(CheckLanguage)
  check_language(C)
  if(CMAKE_C_COMPILER)
    enable_language(C)
    find_package(MPI COMPONENTS C)
  endif()
  set(CMAKE_INSTALL_BINDIR ${SKBUILD_SCRIPTS_DIR})
  set(CMAKE_INSTALL_LIBDIR ${SKBUILD_DATA_DIR}/lib)
  set(CMAKE_INSTALL_INCLUDEDIR ${SKBUILD_DATA_DIR}/include)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
  if(MPI_C_FOUND)
    add_subdirectory(native)
  else()
    message(STATUS "No C compiler or no MPI: this iorig will read results but has no built-in engine")
    # A run in an image counts its files from outside it.
    if(CMAKE_C_COMPILER)
      add_subdirectory(native/placement)
    endif()
  endif()
endif()
