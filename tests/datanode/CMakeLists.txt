tusk_test(datanode tusk_datanode)
