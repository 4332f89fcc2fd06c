tusk_library(io tusk_fs)
