add_executable(test-standin test_standin.c)
target_link_libraries(test-standin PRIVATE pdi-standin)
set_target_properties(test-standin PROPERTIES ENABLE_EXPORTS ON)

file(STRINGS test_standin.c cases REGEX "^ +CASE\\([a-z_]+\\),$")
foreach(line IN LISTS cases)
  string(REGEX REPLACE ".*CASE\\(([a-z_]+).*" "\\1" name "${line}")
  add_test(NAME standin.${name} COMMAND test-standin ${name})
endforeach()

add_test(NAME standin.default_handler_exits COMMAND test-standin)
set_tests_properties(standin.default_handler_exits PROPERTIES
  PASS_REGULAR_EXPRESSION "^PDI stand-in: PDI is used outside"
  FAIL_REGULAR_EXPRESSION "survived")
