// What a process and its tusk-columnar child say to each other, over the stream socket that is the
// child's standard input. A child serves one file:
//
//   parent: kRead    child: kColumns, each kBatch, kDone; and at any time kRange, to get kBytes
//   parent: kWrite, each kBatch, kDone    child, after each: any number of kBytes, and kDone
//
// The child may send kFailure in place of any message, and then exits. It includes this header, so
// that uses only the standard library.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/columnar/batch.h"
#include "io/columnar/column.h"

namespace tusk::io::columnar {

inline constexpr char kExecutable[] = "tusk-columnar";
// The child's one argument. It refuses any other.
inline constexpr char kProtocolArgument[] = "--protocol=1";
inline constexpr int64_t kMaxMessageBytes = int64_t{1} << 30;
// The most that a row's text may come to, so that its batch fits a message.
inline constexpr int64_t kMaxRowBytes = kMaxMessageBytes / 2;

// Each with its fields.
enum class Message : int64_t {
  kRead,     // Format, file length, split start and end, memory limit, and each column's name.
  kWrite,    // Format, codec, bytes in a group, and then as kColumns.
  kColumns,  // Each column's name, type and whether it is nullable.
  kBatch,    // The number of rows, and each column's buffers.
  kRange,    // Offset and size.
  kBytes,    // Bytes of the file, not as a field.
  kDone,
  kFailure,  // A Fault and its text.
};

enum class Fault { kOther, kDamage, kBadRequest, kUnsupported };

// Joins fields: numbers of 8 bytes, in the machine's order, and texts after their sizes.
class Packer {
 public:
  template <typename T>
  Packer& Number(T value) {
    const auto wide = static_cast<int64_t>(value);
    bytes_.append(reinterpret_cast<const char*>(&wide), sizeof(wide));
    return *this;
  }
  Packer& Text(std::string_view text) {
    Number(text.size()).bytes_ += text;
    return *this;
  }
  Packer& Columns(const std::vector<Column>& columns) {
    for (const Column& column : columns)
      Text(column.name).Number(column.type).Number(column.nullable);
    return *this;
  }
  Packer& Batch(int64_t rows, const std::vector<ColumnBuilder>& columns) {
    Number(rows);
    for (const ColumnBuilder& column : columns) {
      const ColumnView view = column.view();
      Text(view.present).Text(view.cells).Text(view.text);
    }
    return *this;
  }
  // Keeps the memory.
  Packer& Clear() {
    bytes_.clear();
    return *this;
  }
  std::string_view bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// Takes a Packer's fields apart. Those that are missing come as zero or empty, and clear ok().
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  template <typename T = int64_t>
  T Number() {
    int64_t value = 0;
    Take(sizeof(value)).copy(reinterpret_cast<char*>(&value), sizeof(value));
    return static_cast<T>(value);
  }
  std::string_view Text() { return Take(Number<size_t>()); }
  std::vector<Column> Columns() {
    std::vector<Column> columns;
    while (!empty()) columns.push_back({std::string(Text()), Number<ColumnType>(), Number<bool>()});
    return columns;
  }
  // Fills each of `columns`, and returns the number of rows.
  size_t Batch(std::vector<ColumnView>& columns) {
    const auto rows = Number<size_t>();
    for (ColumnView& column : columns) {
      column = {Text(), Text(), Text()};
      ok_ &= column.present.size() == rows && column.cells.size() == rows * sizeof(int64_t);
    }
    return rows;
  }
  bool empty() const { return rest_.empty(); }
  bool ok() const { return ok_; }

 private:
  std::string_view Take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    ok_ &= taken.size() == size;
    return taken;
  }

  std::string_view rest_;
  bool ok_ = true;
};

// One end of the socket, which it does not own. Calls block.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}

  // Does nothing once the other end has gone, which the next Receive shows.
  void Send(Message message, std::string_view payload = {}) const {
    SendAll(Packer().Number(message).Number(payload.size()).bytes());
    SendAll(payload);
  }

  // Empty if the other end has gone, or does not follow the protocol.
  std::optional<Message> Receive(std::string& payload) const {
    std::array<int64_t, 2> header{};
    if (!ReceiveAll(reinterpret_cast<char*>(header.data()), sizeof(header))) return std::nullopt;
    const auto [message, size] = header;
    if (size < 0 || size > kMaxMessageBytes) return std::nullopt;
    payload.resize(size);
    if (!ReceiveAll(payload.data(), payload.size())) return std::nullopt;
    return static_cast<Message>(message);
  }

 private:
  void SendAll(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t sent =
          TEMP_FAILURE_RETRY(send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL));
      if (sent < 0) return;
      bytes.remove_prefix(sent);
    }
  }

  bool ReceiveAll(char* to, size_t size) const {
    for (size_t done = 0; done < size;) {
      const ssize_t count = TEMP_FAILURE_RETRY(recv(socket_, to + done, size - done, MSG_WAITALL));
      if (count <= 0) return false;
      done += count;
    }
    return true;
  }

  int socket_;
};

}  // namespace tusk::io::columnar
