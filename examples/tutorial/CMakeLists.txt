# A project of its own, built against an installed Tusk. See docs/tutorial.md.
cmake_minimum_required(VERSION 3.25)
project(MeanTemperature LANGUAGES CXX)

find_package(Tusk REQUIRED)
add_executable(mean_temperature main.cc)
target_link_libraries(mean_temperature PRIVATE Tusk::mapreduce)

find_package(GTest REQUIRED)
add_executable(mean_temperature_test mean_temperature_test.cc)
target_link_libraries(mean_temperature_test PRIVATE Tusk::mapreduce GTest::gtest_main)
target_compile_options(mean_temperature_test PRIVATE -O0)  # It compiles faster.
