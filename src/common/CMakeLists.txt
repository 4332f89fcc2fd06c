tusk_library(common tusk_proto)
target_link_libraries(tusk_common PRIVATE spdlog::spdlog)
