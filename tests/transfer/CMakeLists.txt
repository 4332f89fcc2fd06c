tusk_test(transfer tusk_transfer)
