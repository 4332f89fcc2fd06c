// Jobs that use the rest of the API, and jobs that misbehave on request.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>
#include <stdexcept>

#include "mapreduce/formats/csv.h"
#include "mapreduce/job.h"
#include "tests/jobs/program/commands.h"

namespace {

// Each line length's mean offset, with even lengths in one file and odd ones in the other.
struct MeanOffset : tusk::Job<int32_t, int64_t, int32_t, double> {
  static constexpr int kReduces = 2;

  void Map(int64_t offset, std::string_view line, auto& out) {
    out.Emit(static_cast<int32_t>(line.size()), offset);
  }
  static int Partition(int32_t length, int /*reduces*/) { return length % 2; }
  void Reduce(int32_t length, auto& offsets, auto& out) {
    double sum = 0;
    int count = 0;
    for (const int64_t offset : offsets) {
      sum += static_cast<double>(offset);
      ++count;
    }
    out.Emit(length, sum / count);
  }
};

struct ByInitial : tusk::Job<std::string, std::string> {
  void Map(std::string_view line, auto& out) { out.Emit(line.substr(0, 1), line); }
};

struct LongestByFold : ByInitial {
  static void Combine(std::string& longest, std::string_view line) {
    if (line.size() > longest.size()) longest = line;
  }
};

struct LongestByReducer : ByInitial {
  void Combine(std::string_view initial, auto& lines, auto& out) {
    std::string longest;
    for (const std::string_view line : lines) LongestByFold::Combine(longest, line);
    out.Emit(initial, longest);
  }
};

// Writes the lines of each initial into a folder of that name.
struct IntoFolders : ByInitial {
  void Reduce(std::string_view initial, auto& lines, auto& /*out*/) {
    auto& folder = context().NamedOutput<std::string, std::string>(std::string(initial) + "/lines");
    for (const std::string_view line : lines) folder.Emit(initial, line);
  }
};

struct NamesAndCities : tusk::Job<std::string, std::string> {
  using Input = tusk::CsvInput;
  void Map(const tusk::CsvRow& row, auto& out) { out.Emit(row["name"], row["city"]); }
};

// Counts lines, and obeys those that are orders.
struct Obedient : tusk::Job<std::string, int64_t> {
  void Map(std::string_view line, auto& out) {
    const std::string path(line.substr(line.find(' ') + 1));
    if (line == "throw") throw std::runtime_error("as ordered");
    if (line == "segfault") {
      std::fputs("last words \xff\n", stderr);
      raise(SIGSEGV);
    }
    if (line == "hog") Hog();
    if (line.starts_with("crash-once ") && unlink(path.c_str()) == 0) raise(SIGKILL);
    if (line.starts_with("wait ")) WaitForLock(path);
    out.Emit("lines", 1);
  }
  static void Combine(int64_t& sum, int64_t count) { sum += count; }

  void Hog() {
    hoard.assign(size_t{400} << 20, 'x');
    pause();
  }
  static void WaitForLock(const std::string& folder) {
    std::ofstream(folder + "/waiting") << "";
    flock(open(folder.c_str(), O_RDONLY), LOCK_SH);
  }

  std::string hoard;
};

}  // namespace

int main(int argc, char** argv) {
  return tusk::Main({.commands = {{"mean", tusk::RunOne<MeanOffset>},
                                  {"fold", tusk::RunOne<LongestByFold>},
                                  {"reducer", tusk::RunOne<LongestByReducer>},
                                  {"folders", tusk::RunOne<IntoFolders>},
                                  {"csv", tusk::RunOne<NamesAndCities>},
                                  {"obey", tusk::RunOne<Obedient>},
                                  {"convert", RunConversion}}},
                    argc, argv);
}
