tusk_test(jobs tusk_fs)

# A user's program, which `tusk run` ships to the nodes.
add_executable(user_jobs EXCLUDE_FROM_ALL program/main.cc)
target_link_libraries(user_jobs PRIVATE Tusk::mapreduce)
tusk_compile_settings(user_jobs tusk_pch)
target_compile_definitions(jobs_test PRIVATE USER_JOBS="$<TARGET_FILE:user_jobs>")

get_property(executables GLOBAL PROPERTY TUSK_EXECUTABLES)
add_dependencies(jobs_test user_jobs ${executables})
