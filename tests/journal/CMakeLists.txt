tusk_test(journal tusk_journal)
