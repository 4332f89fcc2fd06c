// Lines of text, which jobs read and write unless they say otherwise.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/text_split.h"
#include "io/text_writer.h"
#include "mapreduce/api/failure.h"
#include "mapreduce/api/files.h"
#include "mapreduce/api/types.h"

namespace tusk {

// The key is a line's offset, and the value is the line.
class TextInput {
 public:
  static bool IsSplittable(const InputFile& file);
  explicit TextInput(const InputFile& file);

  bool Next() {
    if (lines_.Next(line_)) [[likely]] {
      return true;
    }
    OrThrow(lines_.status());
    return false;
  }
  int64_t key() const { return lines_.offset(); }
  std::string_view value() const { return line_; }
  int64_t offset() const { return lines_.offset(); }

 private:
  io::TextSplit split_;
  io::LineReader& lines_;
  std::string_view line_;
};

// A line for each record: the key, the separator and the value. A Null is left out.
struct TextOutput {
  static constexpr bool kTriedAtSubmission = true;
  static std::string Separator(const OutputFile& file);

  template <typename Key, typename Value>
  class Writer {
   public:
    explicit Writer(const OutputFile& file)
        : file_(file.CreateCompressed()), lines_(*file_, Separator(file)) {}

    void Write(const mapreduce::View<Key>& key, const mapreduce::View<Value>& value) {
      lines_.Write<Printed<Key>, Printed<Value>>(Print<Key>(key, key_text_),
                                                 Print<Value>(value, value_text_));
      if (!lines_.ok()) [[unlikely]] {
        OrThrow(lines_.Flush());
      }
    }
    void Close() {
      OrThrow(lines_.Flush());
      OrThrow(file_->Close());
    }

   private:
    template <typename T>
    using Printed = std::conditional_t<mapreduce::kIsNull<T>, Null,
                                       std::conditional_t<io::IsDatum<T>, T, std::string>>;

    template <typename T>
    static io::View<Printed<T>> Print(const mapreduce::View<T>& value, std::string& text) {
      if constexpr (mapreduce::kIsNull<T>) {
        return {};
      } else if constexpr (io::IsDatum<T>) {
        return value;
      } else {
        text.clear();
        mapreduce::Type<T>::AppendText(value, text);
        return text;
      }
    }

    const std::unique_ptr<fs::Writer> file_;
    io::TextWriter lines_;
    std::string key_text_;
    std::string value_text_;
  };
};

}  // namespace tusk
