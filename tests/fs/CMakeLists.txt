tusk_test(fs tusk_fs)
add_dependencies(fs_test tusk)
