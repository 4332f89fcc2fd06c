tusk_test(mapreduce tusk_mrapp)
