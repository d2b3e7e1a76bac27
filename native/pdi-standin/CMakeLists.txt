find_library(YAML_LIBRARY yaml REQUIRED)

add_library(pdi-standin STATIC
  context.c expression.c paraconf.c pdi.c specification.c store.c user_code.c)
target_include_directories(pdi-standin PUBLIC include)
target_include_directories(pdi-standin SYSTEM PRIVATE ${YAML_INCLUDE_DIR})
target_link_libraries(pdi-standin PRIVATE ${YAML_LIBRARY} ${CMAKE_DL_LIBS})

if(IORIG_USE_HDF5)
  target_sources(pdi-standin PRIVATE decl_hdf5.c)
  target_compile_definitions(pdi-standin PRIVATE IORIG_WITH_HDF5)
  target_include_directories(pdi-standin SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS})
  target_link_libraries(pdi-standin PRIVATE ${HDF5_LIBRARIES} MPI::MPI_C)
endif()
