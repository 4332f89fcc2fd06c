tusk_test(common)
