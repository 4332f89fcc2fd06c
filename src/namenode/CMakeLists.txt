tusk_library(namenode tusk_journal tusk_fs)
tusk_executable(tusk-namenode tusk_namenode)
add_subdirectory(secondary)
