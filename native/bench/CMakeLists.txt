set(backends ${PROJECT_SOURCE_DIR}/ior-backends)

# What iorig-mdbench needs too.
add_library(bench-common STATIC arguments.c machine.c stonewall.c)
target_include_directories(bench-common PUBLIC . ${backends})
target_compile_definitions(bench-common PUBLIC IORIG_VERSION="${PROJECT_VERSION}")
target_link_libraries(bench-common PUBLIC MPI::MPI_C m)

add_executable(iorig-bench
  backends.c command_line.c hints.c main.c output.c phases.c validation.c workload.c
  posix.c mpiio.c ${backends}/aiori-MASTER.c)
target_link_libraries(iorig-bench PRIVATE bench-common)
# PDI finds xfer_pdi with dlsym.
set_target_properties(iorig-bench PROPERTIES
  ENABLE_EXPORTS ON
  INSTALL_RPATH_USE_LINK_PATH ON
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(IORIG_USE_HDF5)
  target_sources(iorig-bench PRIVATE hdf5.c ${backends}/aiori-H5REOPEN.c)
  target_compile_definitions(iorig-bench PRIVATE IORIG_WITH_HDF5)
  target_include_directories(iorig-bench SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS})
  target_link_libraries(iorig-bench PRIVATE ${HDF5_LIBRARIES})
endif()

if(IORIG_USE_PNETCDF)
  target_sources(iorig-bench PRIVATE ncmpi.c)
  target_compile_definitions(iorig-bench PRIVATE IORIG_WITH_PNETCDF)
  target_include_directories(iorig-bench SYSTEM PRIVATE ${PNETCDF_INCLUDE_DIR})
  target_link_libraries(iorig-bench PRIVATE ${PNETCDF_LIBRARY})
endif()

if(IORIG_USE_ADIOS2)
  target_sources(iorig-bench PRIVATE ${backends}/aiori-ADIOS2.c)
  target_compile_definitions(iorig-bench PRIVATE IORIG_WITH_ADIOS2
    IORIG_ADIOS2_C="${ADIOS2_C_LIBRARY}" IORIG_ADIOS2_C_MPI="${ADIOS2_C_MPI_LIBRARY}")
  target_include_directories(iorig-bench SYSTEM PRIVATE ${ADIOS2_CONFIG_DIR} ${ADIOS2_INCLUDE_DIR})
  find_package(Threads REQUIRED)
  target_link_libraries(iorig-bench PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endif()

if(IORIG_NO_PDI_BACKEND)
  target_compile_definitions(iorig-bench PRIVATE IORIG_WITHOUT_PDI)
else()
  target_sources(iorig-bench PRIVATE ${backends}/aiori-PDI.c)
  target_include_directories(iorig-bench SYSTEM PRIVATE ${YAML_INCLUDE_DIR})
endif()

if(IORIG_USE_PDI)
  target_include_directories(iorig-bench SYSTEM PRIVATE ${PDI_INCLUDE_DIR} ${PARACONF_INCLUDE_DIR})
  target_link_libraries(iorig-bench PRIVATE ${PDI_LIBRARY} ${PARACONF_LIBRARY})
elseif(NOT IORIG_NO_PDI_BACKEND)
  target_link_libraries(iorig-bench PRIVATE pdi-standin)
endif()

install(TARGETS iorig-bench RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
