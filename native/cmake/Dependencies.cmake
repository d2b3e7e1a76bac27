# Finds MPI and the optional libraries. Sets IORIG_USE_NAME for HDF5, PNETCDF, ADIOS2 and PDI.

find_package(MPI REQUIRED COMPONENTS C)

function(iorig_decide name found advice)
  string(TOUPPER "${IORIG_${name}}" wanted)
  if(wanted AND NOT wanted STREQUAL "AUTO" AND NOT found)
    message(FATAL_ERROR "IORIG_${name} is ${wanted}, but ${advice}")
  endif()
  if(wanted AND found)
    set(use ON)
  else()
    set(use OFF)
  endif()
  message(STATUS "iorig-bench with ${name}: ${use}")
  set(IORIG_USE_${name} ${use} PARENT_SCOPE)
endfunction()

# A library built on another MPI would link, and then crash. Clears `found` for such a one.
function(iorig_require_same_mpi found library)
  execute_process(COMMAND ldd ${library} OUTPUT_VARIABLE needed ERROR_QUIET)
  if(NOT MPI_C_LIBRARIES OR NOT needed MATCHES "(libmpi(ch)?\\.so\\.[0-9]+)")
    return()
  endif()
  set(theirs ${CMAKE_MATCH_1})
  foreach(ours IN LISTS MPI_C_LIBRARIES)
    get_filename_component(ours ${ours} REALPATH)
    if(ours MATCHES "/${theirs}")
      return()
    endif()
  endforeach()
  message(STATUS "Not using ${library}: it is built on another MPI (${theirs})")
  set(${found} OFF PARENT_SCOPE)
endfunction()

if(IORIG_HDF5)
  set(HDF5_PREFER_PARALLEL ON)
  find_package(HDF5 1.10 QUIET COMPONENTS C)
  if(HDF5_FOUND AND HDF5_IS_PARALLEL)
    set(PARALLEL_HDF5_FOUND ON)
    list(GET HDF5_LIBRARIES 0 hdf5_library)
    iorig_require_same_mpi(PARALLEL_HDF5_FOUND ${hdf5_library})
  endif()
endif()
iorig_decide(HDF5 "${PARALLEL_HDF5_FOUND}"
  "there is no parallel HDF5 for this MPI: install libhdf5-openmpi-dev, or set HDF5_ROOT")

if(IORIG_PNETCDF)
  find_path(PNETCDF_INCLUDE_DIR pnetcdf.h)
  find_library(PNETCDF_LIBRARY pnetcdf)
  if(PNETCDF_INCLUDE_DIR AND PNETCDF_LIBRARY)
    set(PNETCDF_FOUND ON)
    iorig_require_same_mpi(PNETCDF_FOUND ${PNETCDF_LIBRARY})
  endif()
endif()
iorig_decide(PNETCDF "${PNETCDF_FOUND}"
  "there is no PnetCDF for this MPI: install libpnetcdf-dev, or add its prefix to CMAKE_PREFIX_PATH")

# By file, because the backend loads the libraries itself. The second names are Debian's, and the
# last resort is where `make adios2` puts conda-forge's.
if(IORIG_ADIOS2)
  get_filename_component(own_adios2 ${PROJECT_SOURCE_DIR}/../build/tools/adios2 ABSOLUTE)
  find_library(ADIOS2_C_MPI_LIBRARY NAMES adios2_c_mpi adios2_mpi_c_mpi NAMES_PER_DIR
               PATHS ${own_adios2}/lib)
  find_path(ADIOS2_INCLUDE_DIR adios2_c.h PATHS ${own_adios2}/include)
  if(ADIOS2_C_MPI_LIBRARY MATCHES "_mpi\\.so$" AND EXISTS ${ADIOS2_C_MPI_LIBRARY}
     AND ADIOS2_INCLUDE_DIR)
    string(REGEX REPLACE "_mpi\\.so$" ".so" ADIOS2_C_LIBRARY ${ADIOS2_C_MPI_LIBRARY})
    find_path(ADIOS2_CONFIG_DIR adios2/common/ADIOSConfig.h NO_DEFAULT_PATH
              PATHS ${ADIOS2_INCLUDE_DIR}/adios2/build/mpi ${ADIOS2_INCLUDE_DIR})
  endif()
  if(ADIOS2_C_LIBRARY AND ADIOS2_CONFIG_DIR)
    file(STRINGS ${ADIOS2_CONFIG_DIR}/adios2/common/ADIOSConfig.h adios2_version
         REGEX "define ADIOS2_VERSION_STR")
    string(REGEX MATCH "[0-9]+\\.[0-9]+" adios2_version "${adios2_version}")
    if(adios2_version VERSION_GREATER_EQUAL 2.9)
      set(ADIOS2_FOUND ON)
      iorig_require_same_mpi(ADIOS2_FOUND ${ADIOS2_C_MPI_LIBRARY})
    endif()
    # The names without a version are in the development package, which compute nodes may lack.
    if(EXISTS ${ADIOS2_C_LIBRARY}.${adios2_version})
      string(APPEND ADIOS2_C_LIBRARY .${adios2_version})
      string(APPEND ADIOS2_C_MPI_LIBRARY .${adios2_version})
    endif()
  endif()
endif()
iorig_decide(ADIOS2 "${ADIOS2_FOUND}"
  "there is no ADIOS2 2.9 or later for this MPI: run `make adios2`, or add its prefix to CMAKE_PREFIX_PATH")

# The stand-in is built on libyaml, and paraconf's header includes libyaml's.
find_path(YAML_INCLUDE_DIR yaml.h)
find_library(YAML_LIBRARY yaml)

# By file, because the CMake package of PDI 0.5.1 would demand C++, MPI's C++ part and spdlog.
if(IORIG_PDI)
  find_path(PDI_INCLUDE_DIR pdi.h)
  find_library(PDI_LIBRARY pdi)
  find_path(PARACONF_INCLUDE_DIR paraconf.h)
  find_library(PARACONF_LIBRARY paraconf)
  if(PDI_INCLUDE_DIR AND PDI_LIBRARY AND PARACONF_INCLUDE_DIR AND PARACONF_LIBRARY
     AND YAML_INCLUDE_DIR)
    set(PDI_FOUND ON)
  endif()
endif()
iorig_decide(PDI "${PDI_FOUND}"
  "there is no PDI with paraconf and libyaml: add their prefixes to CMAKE_PREFIX_PATH")

if(NOT IORIG_USE_PDI AND NOT (YAML_INCLUDE_DIR AND YAML_LIBRARY))
  set(IORIG_NO_PDI_BACKEND ON)
  message(WARNING "iorig-bench will lack the API PDI, whose stand-in needs libyaml and its yaml.h")
endif()
