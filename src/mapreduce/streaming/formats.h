// The built-in formats, chosen at run time by their Java class names, with everything as text.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "mapreduce/formats/lines.h"
#include "mapreduce/formats/sequence_file.h"

namespace tusk::streaming {

// "TextInputFormat", for "org.apache.hadoop.mapred.TextInputFormat".
inline std::string_view SimpleName(std::string_view class_name) {
  return class_name.substr(class_name.rfind('.') + 1);
}

// It fails by throwing.
class AnyInput {
 public:
  class Source {
   public:
    virtual ~Source() = default;
    virtual bool Next() = 0;
    virtual std::string_view Key() = 0;
    virtual std::string_view Value() = 0;
  };

  static constexpr std::string_view kFileInFolder = "data";
  // Whether its keys mean nothing, so that a mapper is not given them unless it asks.
  static bool HidesKeys(const Configuration& configuration);
  static bool IsSplittable(const InputFile& file);
  explicit AnyInput(const InputFile& file);

  bool Next() { return source_->Next(); }
  Source& value() const { return *source_; }

 private:
  std::unique_ptr<Source> source_;
};

class AnyOutput {
 public:
  static constexpr bool kTriedAtSubmission = true;
  explicit AnyOutput(const OutputFile& file);

  void Write(std::string_view key, std::string_view value) {
    if (text_) return text_->Write(key, value);
    if (sequence_) sequence_->Write(key, value);
  }
  void Close();

 private:
  std::optional<TextOutput::Writer<std::string, std::string>> text_;
  std::optional<SequenceOutput::Writer<std::string, std::string>> sequence_;
};

}  // namespace tusk::streaming
