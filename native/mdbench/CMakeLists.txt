add_executable(iorig-mdbench main.c output.c phases.c settings.c)
target_link_libraries(iorig-mdbench PRIVATE bench-common)
set_target_properties(iorig-mdbench PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

install(TARGETS iorig-mdbench RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
