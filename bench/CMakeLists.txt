# The benchmark's own programs, which `--target bench` builds in bench-bin.
add_custom_target(bench)

function(tusk_bench_program name)
  add_executable(${name} EXCLUDE_FROM_ALL driver/${name}.cc)
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench-bin)
  tusk_compile_settings(${name} tusk_pch)
  add_dependencies(bench ${name})
endfunction()

tusk_bench_program(storage_driver tusk_fs)
tusk_bench_program(namenode_filler tusk_fs)
tusk_bench_program(sequence_driver tusk_io)
tusk_bench_program(scheduler_driver tusk_resourcemanager)
tusk_bench_program(codec_driver tusk_io)
if(TUSK_WITH_LZO)
  set_property(SOURCE driver/codec_driver.cc PROPERTY COMPILE_DEFINITIONS TUSK_WITH_LZO)
endif()
