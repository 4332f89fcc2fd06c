tusk_executable(tusk-jobs Tusk::mapreduce)
add_subdirectory(formats)
file(GLOB jobs CONFIGURE_DEPENDS *.cc)
target_sources(tusk-jobs PRIVATE ${jobs})
