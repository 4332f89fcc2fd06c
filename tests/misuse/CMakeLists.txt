add_test(NAME Misuse.WrongJobsFailToCompileInPlainWords
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/misuse_test ${CMAKE_CURRENT_SOURCE_DIR}/wrong_jobs.cc
    ${CMAKE_CXX_COMPILER} -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_BINARY_DIR}/generated)
