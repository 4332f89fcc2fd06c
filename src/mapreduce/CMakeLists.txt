tusk_library(mapreduce tusk_io tusk_shuffle)
