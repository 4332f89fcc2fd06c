#include "common/text.h"
#include "examples.h"
#include "mapreduce/formats/binary.h"
#include "mapreduce/job.h"

namespace {

constexpr tusk::mapreduce::CounterName kInside{"Pi", "Inside the circle"};

// The Halton sequence, which covers [0, 1) more evenly than random numbers do.
template <int kBase>
double Halton(uint64_t index) {
  double value = 0;
  for (double weight = 1.0 / kBase; index != 0; index /= kBase, weight /= kBase) {
    value += weight * static_cast<double>(index % kBase);
  }
  return value;
}

// Counts the points of a square that lie in its circle. The counter is the whole result.
struct Darts : tusk::Job<tusk::Null, tusk::Null> {
  using Input = tusk::NumberInput;
  static constexpr int kReduces = 0;
  static tusk::Settings Defaults() { return {{"tusk.output.lazy", "true"}}; }

  void Setup() { inside = &context().Counter(kInside.group, kInside.name); }
  void Map(int64_t index, auto& /*out*/) {
    const double x = Halton<2>(index + 1) - 0.5;
    const double y = Halton<3>(index + 1) - 0.5;
    *inside += x * x + y * y <= 0.25 ? 1 : 0;
  }

  int64_t* inside = nullptr;
};

}  // namespace

void RunPi(tusk::Driver& driver) {
  const std::vector<std::string>& args = driver.Arguments("MAPS SAMPLES_FOR_EACH", 2, 2);
  const int64_t maps = tusk::ParseInt(args[0]).value_or(0);
  const int64_t each = tusk::ParseInt(args[1]).value_or(0);
  if (maps < 1 || each < 1 || each > INT64_MAX / maps) {
    tusk::ThrowInvalid("the numbers of maps and of samples must be whole, and at least 1");
  }
  const tusk::TemporaryOutput output(driver, "pi");
  const int64_t inside = tusk::Submission<Darts>(driver)
                             .Generate(maps * each)
                             .Output(output.uri())
                             .Set("mapreduce.job.maps", args[0])
                             .Run()
                             .Get(kInside);
  fmt::print("Estimated value of Pi is {}\n", 4.0 * inside / (maps * each));
}
