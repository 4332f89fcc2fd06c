tusk_library(cli tusk_yarn)
# Commands register themselves, so nothing else refers to their files.
tusk_executable(tusk "$<LINK_LIBRARY:WHOLE_ARCHIVE,tusk_cli>")
