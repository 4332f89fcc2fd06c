// A chain of two jobs: one counts the matches of a pattern, and one sorts them by their counts.
#include <memory>
#include <string>

#include <re2/re2.h>

#include "common/text.h"
#include "examples.h"
#include "mapreduce/formats/sequence_file.h"
#include "mapreduce/job.h"

namespace {

constexpr char kPattern[] = "mapreduce.mapper.regex";
constexpr char kGroup[] = "mapreduce.mapper.regexmapper..group";

std::unique_ptr<RE2> Compile(const std::string& text, int64_t group) {
  auto pattern = std::make_unique<RE2>(text, RE2::Quiet);
  if (!pattern->ok()) tusk::ThrowInvalid("the pattern is not valid: {}", pattern->error());
  if (group < 0 || group > pattern->NumberOfCapturingGroups()) {
    tusk::ThrowInvalid("GROUP must be from 0 to {}", pattern->NumberOfCapturingGroups());
  }
  return pattern;
}

struct CountMatches : tusk::Job<std::string, int64_t> {
  using Output = tusk::SequenceOutput;
  static constexpr int kReduces = tusk::kAutoReduces;

  void Setup() {
    groups.resize(context().IntSetting(kGroup) + 1);
    pattern = Compile(context().Setting(kPattern), std::ssize(groups) - 1);
  }
  void Map(std::string_view line, auto& out) {
    const re2::StringPiece text(line.data(), line.size());
    for (size_t from = 0;
         from <= line.size() && pattern->Match(text, from, line.size(), RE2::UNANCHORED,
                                               groups.data(), static_cast<int>(groups.size()));) {
      out.Emit({groups.back().data(), groups.back().size()}, 1);
      from = groups[0].end() - text.begin() + (groups[0].empty() ? 1 : 0);
    }
  }
  static void Combine(int64_t& sum, int64_t count) { sum += count; }

  std::unique_ptr<RE2> pattern;
  std::vector<re2::StringPiece> groups;
};

struct MostFirst : tusk::Job<std::tuple<int64_t, std::string>, tusk::Null, int64_t, std::string> {
  using Input = tusk::SequenceInput<std::string, int64_t>;

  void Map(std::string_view match, int64_t count, auto& out) { out.Emit({-count, match}); }
  void Reduce(const auto& key, auto& /*values*/, auto& out) { out.Emit(-get<0>(key), get<1>(key)); }
};

}  // namespace

void RunGrep(tusk::Driver& driver) {
  const std::vector<std::string>& args = driver.args();  // A pattern may start with a dash.
  if (args.size() != 3 && args.size() != 4) driver.Arguments("INPUT OUTPUT PATTERN [GROUP]", 3, 4);
  const std::string group = args.size() == 4 ? args[3] : "0";
  Compile(args[2], tusk::ParseInt(group).value_or(-1));
  driver.CheckAbsent(args[1]);
  const tusk::TemporaryOutput counts(driver, args[1]);
  tusk::Submission<CountMatches>(driver)
      .Input(args[0])
      .Output(counts.uri())
      .Set(kPattern, args[2])
      .Set(kGroup, group)
      .Run();
  tusk::Submission<MostFirst>(driver)
      .Input(counts.pattern())
      .Output(args[1])
      .Set("mapreduce.job.reduces", "1")
      .Run();
}
