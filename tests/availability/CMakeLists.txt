tusk_test(availability tusk_fs)
add_dependencies(availability_test tusk tusk-journalnode tusk-namenode tusk-datanode
  tusk-resourcemanager tusk-nodemanager tusk-historyserver tusk-mrapp tusk-jobs)
target_compile_definitions(availability_test PRIVATE
  OTHER_MACHINE="${CMAKE_CURRENT_SOURCE_DIR}/other-machine")
