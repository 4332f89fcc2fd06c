tusk_test(yarn tusk_yarn)
