tusk_library(transfer tusk_common)
