tusk_test(io tusk_io)
