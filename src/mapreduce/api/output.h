#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "mapreduce/api/files.h"
#include "mapreduce/api/types.h"

namespace tusk::mapreduce {

// A format that serves many types has a template called Writer. Any other is its own writer.
template <typename Format, typename Key, typename Value>
struct WriterOf {
  using type = Format;
};
template <typename Format, typename Key, typename Value>
  requires requires { typename Format::template Writer<Key, Value>; }
struct WriterOf<Format, Key, Value> {
  using type = typename Format::template Writer<Key, Value>;
};

class AnyOutput {
 public:
  virtual ~AnyOutput() = default;
  virtual void Close() = 0;
};

// One output of a task. Its file is made at the first record, or by Open.
template <typename Format, typename Key, typename Value>
class Output final : public AnyOutput {
  using Writer = typename WriterOf<Format, Key, Value>::type;
  static_assert(
      requires(Writer writer, View<Key> key, View<Value> value) {
        requires std::constructible_from<Writer, const OutputFile&>;
        writer.Write(key, value);
        writer.Close();
      },
      "an output format needs a constructor from const tusk::OutputFile&, Close(), and "
      "Write(key, value) for the types that the job writes");

 public:
  explicit Output(OutputFile file) : file_(std::move(file)) {}

  void Open() { writer_.emplace(std::as_const(file_)); }
  void Emit(const View<Key>& key, const View<Value>& value) {
    if (!writer_) [[unlikely]] {
      Open();
    }
    writer_->Write(key, value);
    ++records_;
  }
  void Emit(const View<Key>& key)
    requires kIsNull<Value>
  {
    Emit(key, View<Value>());
  }
  void Close() override {
    if (writer_) writer_->Close();
  }

  int64_t records() const { return records_; }

 private:
  OutputFile file_;
  std::optional<Writer> writer_;
  int64_t records_ = 0;
};

}  // namespace tusk::mapreduce
