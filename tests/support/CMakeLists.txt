file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(tusk_test_support STATIC EXCLUDE_FROM_ALL ${sources})
target_link_libraries(tusk_test_support PUBLIC tusk_common GTest::gmock ${TUSK_RAPIDCHECK})
tusk_test_settings(tusk_test_support)
