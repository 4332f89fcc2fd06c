#include <algorithm>
#include <charconv>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "examples.h"
#include "mapreduce/job.h"

namespace {

// Each year's highest temperature, from weather records in NCDC's fixed-width format.
struct MaxTemperature : tusk::Job<std::string, int32_t> {
  static constexpr int32_t kMissing = 9999;
  static constexpr std::string_view kGoodQualities = "01459";

  void Map(std::string_view record, auto& out) {
    if (record.empty()) return;
    if (record.size() < 93) throw std::invalid_argument("a weather record needs 93 characters");
    const std::string_view year = record.substr(15, 4);
    const int32_t temperature = ParseSigned(record.substr(87, 5));
    const char quality = record[92];
    if (temperature != kMissing && kGoodQualities.find(quality) != std::string_view::npos) {
      out.Emit(year, temperature);
    }
  }
  static void Combine(int32_t& highest, int32_t temperature) {
    highest = std::max(highest, temperature);
  }

  static int32_t ParseSigned(std::string_view digits) {
    if (digits.starts_with('+')) digits.remove_prefix(1);
    int32_t number = 0;
    if (std::from_chars(digits.begin(), digits.end(), number).ptr != digits.end()) {
      throw std::invalid_argument("'" + std::string(digits) + "' is not a temperature");
    }
    return number;
  }
};

}  // namespace

void RunMaxTemperature(tusk::Driver& driver) { tusk::RunOne<MaxTemperature>(driver); }
