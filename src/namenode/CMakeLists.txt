tusk_library(namenode tusk_journal)
tusk_executable(tusk-namenode tusk_namenode)
