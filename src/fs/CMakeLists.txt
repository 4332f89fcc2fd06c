tusk_library(fs tusk_common)
