tusk_library(fs tusk_transfer)
