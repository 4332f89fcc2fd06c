tusk_library(shuffle tusk_yarn)
