#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/config/key.h"
#include "common/errors.h"

namespace tusk {

// Names and values, in order: a later one replaces an earlier one.
using Settings = std::vector<std::pair<std::string, std::string>>;

// Hadoop-style settings. Immutable, and so thread-safe. Every declared key's value is checked when
// a Configuration is made, so reading one cannot fail.
//
// In a value, ${name} stands for another setting, ${env.NAME} or ${env.NAME:-fallback} for an
// environment variable, and ${user.name} and ${user.home} for the user's. Others stay as written.
class Configuration {
 public:
  // All defaults: standalone mode.
  Configuration() = default;

  // Reads the core, hdfs, yarn and mapred -site.xml files that `folder` has.
  static absl::StatusOr<Configuration> FromFolder(const std::filesystem::path& folder);
  // From ConfigurationFolder(), or the defaults when there is none.
  static absl::StatusOr<Configuration> FromEnvironment();

  // Adds an XML file. It cannot change a setting that an earlier file made final.
  absl::StatusOr<Configuration> WithFile(const std::filesystem::path& path) const;
  // Adds settings, as -D does. As in Hadoop, they replace final ones too.
  absl::StatusOr<Configuration> With(const Settings& settings) const;

  template <typename K>
  typename K::Value Get(const K& key) const {
    return key.Parse(TextOf(key)).value();
  }
  bool IsSet(const KeyBase& key) const { return properties_.contains(key.spec().name); }
  // The expanded value of any setting that was given, declared or not.
  std::optional<std::string> Find(std::string_view name) const;
  // Every setting that was given, expanded and sorted by name.
  Settings All() const;

  // One line for each name that looks like a misspelling of a declared key, and for each refused
  // change to a final setting.
  std::vector<std::string> Warnings() const;

 private:
  struct Property {
    std::string value;
    std::string source;  // "<file>:<line>" or "-D".
    bool is_final = false;
  };

  std::string TextOf(const KeyBase& key) const;
  absl::StatusOr<std::string> Expand(std::string_view text, int& substitutions_left) const;
  absl::StatusOr<std::string> Expand(std::string_view text) const;
  std::optional<std::string> Variable(std::string_view name) const;
  absl::Status AddFile(const std::filesystem::path& path);
  absl::Status Validate() const;

  std::map<std::string, Property, std::less<>> properties_;
  std::vector<std::string> refused_changes_;
};

// TUSK_CONF_DIR, else HADOOP_CONF_DIR, else the installation's etc/tusk if it exists.
std::optional<std::filesystem::path> ConfigurationFolder();

// Takes Hadoop's generic options from the front of `args`: -D key=value (or -Dkey=value),
// -conf FILE, -fs URI, -files LIST, -archives LIST and -libjars LIST. Returns `base` with them
// applied.
absl::StatusOr<Configuration> TakeGenericOptions(const Configuration& base,
                                                 std::vector<std::string>& args);
// Splits "key=value".
absl::StatusOr<Settings::value_type> ParseSetting(std::string_view text);

// The text of a -site.xml file.
std::string SettingsToXml(const Settings& settings);

}  // namespace tusk
