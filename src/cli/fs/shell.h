// What the verbs of `tusk fs` share. Their options, output, messages and exit codes are those of
// `hadoop fs`, because scripts depend on them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands.h"
#include "fs/file_system.h"

namespace tusk::cli {

// A path that a verb acts on.
struct PathItem {
  std::string shown;  // In the form that the user wrote: relative, absolute or a URI.
  fs::Location location;
  std::optional<fs::FileStatus> status;  // Absent if nothing is there.

  bool is_directory() const { return status && status->is_directory; }
};

// "`<shown>': <text>", with the C library's words for the errno.
absl::Status PathError(std::string_view shown, int error_number);

// To standard output, whose errors are reported when the verb ends.
void PrintLine(std::string_view line);

// One run of a verb.
class Shell {
 public:
  using Options = std::map<std::string, std::string, std::less<>>;
  using Visitor = std::function<absl::Status(const PathItem&)>;
  enum class Side { kDefault, kLocal };  // The file system of a name without a scheme.

  Shell(std::string_view verb, const Configuration& configuration, Options options,
        Arguments operands);

  bool Has(std::string_view option) const { return options_.contains(option); }
  const Arguments& operands() const { return operands_; }
  const Configuration& configuration() const { return configuration_; }

  // Takes `name` literally.
  absl::StatusOr<PathItem> Find(const std::string& name, Side side = Side::kDefault);
  // What the pattern matches. A name without wildcards gives its one item even if nothing is there.
  absl::StatusOr<std::vector<PathItem>> Expand(const std::string& pattern);
  static absl::StatusOr<PathItem> FindChild(const PathItem& folder, std::string_view name);
  static absl::StatusOr<std::vector<PathItem>> Children(const PathItem& folder);

  // Expands each pattern, and reports those that are wrong or, unless allowed, match nothing.
  std::vector<PathItem> ExpandAll(std::span<const std::string> patterns,
                                  bool allow_missing = false);
  // Visits each item and reports its error. A missing item is an error, unless `allow_missing`.
  void ForEach(const std::vector<PathItem>& items, const Visitor& visit,
               bool allow_missing = false);

  // Prints an error, after which the verb goes on but exits with 1. OK does nothing. Once the
  // NameNode has been unreachable, nothing more is expanded, visited or printed.
  void Report(const absl::Status& status);
  bool failed() const { return failed_; }

 private:
  const std::string_view verb_;
  const Configuration configuration_;
  const Options options_;
  const Arguments operands_;
  fs::FileSystems file_systems_;
  bool failed_ = false;
  bool given_up_ = false;
};

// One verb, such as -ls. Registers itself for the life of the process, so it must be a global.
class ShellVerb {
 public:
  struct Spec {
    std::string_view name;
    // The options are read from here: each is "[-x]" or "[-x <value>]", or "[-x|-y]".
    std::string_view usage;
    std::string_view help;
    size_t min_operands = 0;
    size_t max_operands = SIZE_MAX;
    // An error that it returns is reported.
    absl::Status (*run)(Shell& shell) = nullptr;
  };

  explicit ShellVerb(const Spec& spec);

  static const std::map<std::string_view, Spec>& All();
};

}  // namespace tusk::cli
