foreach(name compress_stream decompress_file sequence_file)
  add_executable(${name} ${name}.cc)
  target_link_libraries(${name} PRIVATE Tusk::io)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/example-bin)
  tusk_compile_settings(${name} tusk_pch)
endforeach()
