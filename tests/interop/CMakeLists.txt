add_executable(formats_client EXCLUDE_FROM_ALL formats_client.cc)
target_link_libraries(formats_client PRIVATE tusk_io GTest::gmock)  # For the precompiled header.
set_target_properties(formats_client PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
tusk_test_settings(formats_client)
add_dependencies(tests formats_client)
