tusk_library(cli tusk_io tusk_yarn tusk_journal)
set_property(SOURCE commands.cc PROPERTY COMPILE_DEFINITIONS TUSK_VERSION="${PROJECT_VERSION}")
# Commands register themselves, so nothing else refers to their files.
tusk_executable(tusk "$<LINK_LIBRARY:WHOLE_ARCHIVE,tusk_cli>")

# Apart from bin/, so that they shadow a real Hadoop only for those who ask for it.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/hadoop-bin)
foreach(name hadoop hdfs)
  file(CREATE_LINK ../bin/tusk ${PROJECT_BINARY_DIR}/hadoop-bin/${name} SYMBOLIC)
endforeach()
