tusk_library(yarn tusk_common $<TARGET_NAME_IF_EXISTS:tusk_fs>)
