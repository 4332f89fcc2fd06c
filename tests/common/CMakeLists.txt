tusk_test(common)
set_source_files_properties(layering_test.cc PROPERTIES
  COMPILE_DEFINITIONS SOURCE_FOLDER="${PROJECT_SOURCE_DIR}/src")
