tusk_test(jobs tusk_io)

# A user's program, which `tusk run` ships to the nodes.
file(GLOB program_sources CONFIGURE_DEPENDS program/*.cc)
add_executable(user_jobs EXCLUDE_FROM_ALL ${program_sources})
target_link_libraries(user_jobs PRIVATE Tusk::mapreduce GTest::gmock)
set_target_properties(user_jobs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
tusk_test_settings(user_jobs)
target_compile_definitions(jobs_test PRIVATE USER_JOBS="$<TARGET_FILE:user_jobs>")

get_property(executables GLOBAL PROPERTY TUSK_EXECUTABLES)
add_dependencies(jobs_test user_jobs ${executables})

if(TARGET tusk-columnar)
  add_dependencies(jobs_test tusk-columnar)
  set_property(SOURCE formats_test.cc PROPERTY COMPILE_DEFINITIONS HAS_COLUMNAR)
endif()
