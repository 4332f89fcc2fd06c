tusk_library(datanode tusk_transfer)
tusk_executable(tusk-datanode tusk_datanode)
