#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

#include "mapreduce/job.h"

using SumAndCount = std::tuple<double, int64_t>;

// Each year's mean temperature, from lines such as "1950-06-21,17.5".
struct MeanTemperature : tusk::Job<std::string, SumAndCount, std::string, double> {
  void Map(std::string_view line, auto& out) {
    const std::string_view reading = line.substr(line.find(',') + 1);
    double degrees = 0;
    const auto [end, error] = std::from_chars(reading.begin(), reading.end(), degrees);
    if (line.find(',') != 10 || error != std::errc() || end != reading.end() ||
        !std::isfinite(degrees)) {
      ++context().Counter("Readings", "Malformed");
      return;
    }
    out.Emit(line.substr(0, 4), SumAndCount(degrees, 1));
  }

  static void Combine(SumAndCount& total, const SumAndCount& part) {
    std::get<0>(total) += std::get<0>(part);
    std::get<1>(total) += std::get<1>(part);
  }

  void Reduce(std::string_view year, auto& parts, auto& out) {
    SumAndCount total;
    for (const SumAndCount& part : parts) Combine(total, part);
    const auto [sum, count] = total;
    out.Emit(year, sum / static_cast<double>(count));
  }
};
