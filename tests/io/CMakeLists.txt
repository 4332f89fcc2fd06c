tusk_test(io tusk_io)

if(TARGET tusk-columnar)
  add_dependencies(io_test tusk-columnar)
  set_property(SOURCE columnar_test.cc
    PROPERTY COMPILE_DEFINITIONS COLUMNAR_FOLDER="${PROJECT_BINARY_DIR}/bin")
endif()
