tusk_library(journal tusk_common)
