tusk_executable(tusk-jobs Tusk::mapreduce)
