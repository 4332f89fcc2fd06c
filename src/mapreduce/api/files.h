// What input and output formats are given. docs/job-formats.md says how to write one.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "common/config/configuration.h"
#include "fs/file_system.h"
#include "io/codec/codec.h"

namespace tusk {

// One range of one file. It outlives the format that reads it.
struct InputFile {
  const Configuration& configuration;
  fs::Location location;
  std::string uri;
  fs::Reader* reader = nullptr;  // Null in IsSplittable, and for input that is generated.
  int64_t start = 0;
  int64_t length = 0;
  int64_t max_record_bytes = 0;  // What the task's memory allows.
};

// A file that a task may create. It outlives the format that writes it. Its functions throw.
class OutputFile {
 public:
  using Creator = std::function<std::unique_ptr<fs::Writer>(const std::string& name)>;

  OutputFile(const Configuration& configuration, std::string name, Creator creator)
      : configuration_(configuration), name_(std::move(name)), creator_(std::move(creator)) {}

  const Configuration& configuration() const { return configuration_; }
  // Within the job's output, without a suffix: "part-r-00000".
  const std::string& name() const { return name_; }
  // The one that the job's settings ask for, or null.
  const io::Codec* codec() const;

  // The format must close what these return.
  std::unique_ptr<fs::Writer> Create(std::string_view suffix = "") const;
  // With codec(), if there is one, and its suffix after `suffix`.
  std::unique_ptr<fs::Writer> CreateCompressed(std::string_view suffix = "") const;

 private:
  const Configuration& configuration_;
  const std::string name_;
  const Creator creator_;
};

}  // namespace tusk
