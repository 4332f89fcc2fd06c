tusk_library(yarn tusk_common tusk_fs)
