tusk_executable(tusk-jobs Tusk::mapreduce)
add_subdirectory(formats)
