tusk_library(shuffle tusk_io tusk_yarn)
