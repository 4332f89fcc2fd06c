tusk_library(nodemanager tusk_yarn)
tusk_executable(tusk-nodemanager tusk_nodemanager tusk_shuffle)
add_subdirectory(keeper)
add_dependencies(tusk-nodemanager tusk-keeper)
