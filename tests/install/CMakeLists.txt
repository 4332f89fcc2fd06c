get_property(executables GLOBAL PROPERTY TUSK_EXECUTABLES)
add_dependencies(tests ${executables})

add_test(NAME Install.TheTutorialRunsOnAMovedInstallation
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tutorial_test ${PROJECT_BINARY_DIR}
    ${PROJECT_SOURCE_DIR}/examples/tutorial)
set_tests_properties(Install.TheTutorialRunsOnAMovedInstallation PROPERTIES
  ENVIRONMENT CXX=${CMAKE_CXX_COMPILER} PROCESSORS 2)
