tusk_library(cli tusk_common $<TARGET_NAME_IF_EXISTS:tusk_fs> $<TARGET_NAME_IF_EXISTS:tusk_yarn>)
# Commands register themselves, so nothing else refers to their files.
tusk_executable(tusk "$<LINK_LIBRARY:WHOLE_ARCHIVE,tusk_cli>")
