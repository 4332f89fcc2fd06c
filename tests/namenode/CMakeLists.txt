tusk_test(namenode tusk_namenode)
