# Every message, included as "proto/<name>.pb.h". A binary links only the files that it uses.

file(GLOB protos CONFIGURE_DEPENDS *.proto)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

set(sources)
foreach(proto ${protos})
  cmake_path(GET proto STEM name)
  add_custom_command(
    OUTPUT ${generated}/proto/${name}.pb.cc ${generated}/proto/${name}.pb.h
    COMMAND ${TUSK_PROTOC} -I${PROJECT_SOURCE_DIR} --cpp_out=${generated} ${proto}
    DEPENDS ${proto}
    COMMENT "Generating ${name}.pb.h")
  list(APPEND sources ${generated}/proto/${name}.pb.cc)
endforeach()

add_library(tusk_proto STATIC ${sources})
target_include_directories(tusk_proto PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(tusk_proto PUBLIC tusk_third_party)
target_precompile_headers(tusk_proto REUSE_FROM tusk_pch)
