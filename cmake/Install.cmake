# What `cmake --install` writes. Nothing in it names the prefix, so an installation can be moved.

include(CMakePackageConfigHelpers)

# The programs find each other by being in one folder, and hadoop-bin's links point to ../bin.
get_property(executables GLOBAL PROPERTY TUSK_EXECUTABLES)
install(TARGETS ${executables} DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/hadoop-bin DESTINATION .)

# The libraries that a job or a YARN application links. The daemons' own are left out.
set(layers common transfer fs io yarn shuffle mapreduce)
foreach(name third_party proto ${layers})
  set_target_properties(tusk_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS tusk_${name} EXPORT Tusk ARCHIVE DESTINATION lib
    INCLUDES DESTINATION include/tusk)
endforeach()
list(TRANSFORM layers PREPEND src/)
install(DIRECTORY ${layers} ${PROJECT_BINARY_DIR}/generated/proto DESTINATION include/tusk
  FILES_MATCHING PATTERN *.h)

# A job's executable is shipped to the nodes and started for each task, so it should be small.
target_link_options(tusk_third_party INTERFACE
  $<INSTALL_INTERFACE:LINKER:--gc-sections,--as-needed>)

set(package lib/cmake/Tusk)
install(EXPORT Tusk NAMESPACE Tusk:: FILE TuskTargets.cmake DESTINATION ${package})
write_basic_package_version_file(TuskConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/TuskConfig.cmake ${PROJECT_BINARY_DIR}/TuskConfigVersion.cmake
  DESTINATION ${package})
