#include "mean_temperature.h"

#include <gtest/gtest.h>

#include "mapreduce/in_memory.h"

using Means = std::vector<std::pair<std::string, double>>;

TEST(MeanTemperatureTest, AveragesEachYearAndCountsBadLines) {
  const auto result = tusk::RunInMemory<MeanTemperature>(
      {"1950-01-01,10", "1949-07-01,-2.5", "1950-01-02,20", "1950-01-03,n/a"});
  EXPECT_EQ(result.records, (Means{{"1949", -2.5}, {"1950", 15}}));
  EXPECT_EQ(result.counters.Get({"Readings", "Malformed"}), 1);
}
