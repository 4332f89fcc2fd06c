tusk_executable(tusk-shell Tusk::yarn)
target_sources(tusk-shell PRIVATE master.cc)
