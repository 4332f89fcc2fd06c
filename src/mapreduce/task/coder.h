#pragma once

#include <string>
#include <string_view>

#include "mapreduce/api/failure.h"
#include "mapreduce/api/types.h"

namespace tusk::mapreduce {

// Turns a job's values into the bytes that are sorted and shuffled, and back. A result lasts until
// the next call, and no longer than the argument.
template <typename T>
class Coder {
 public:
  std::string_view Encode(const View<T>& value) {
    if constexpr (io::IsDatum<T>) {
      return io::Datum<T>::Encode(value, buffer_);
    } else if constexpr (std::same_as<T, Encoded>) {
      return value.bytes;
    } else {
      buffer_.clear();
      if constexpr (IsPlain<T>) {
        Type<T>::AppendPart(value, buffer_);
      } else {
        value.Write(buffer_);
      }
      return buffer_;
    }
  }

  View<T> Decode(std::string_view bytes) {
    if constexpr (io::IsDatum<T>) {
      return io::Datum<T>::Decode(bytes);
    } else if constexpr (std::same_as<T, Encoded>) {
      return {bytes};
    } else if constexpr (IsPlain<T>) {
      buffer_.clear();
      if (buffer_.capacity() < bytes.size()) buffer_.reserve(bytes.size());
      return Type<T>::TakePart(bytes, buffer_);
    } else {
      return OrThrow(io::Deserialize<T>(bytes));
    }
  }

 private:
  std::conditional_t<io::IsDatum<T>, io::Scratch, std::string> buffer_;
};

}  // namespace tusk::mapreduce
