// Works on HDFS through Tusk's file API, as StorageDriver.java does through Hadoop's. Each line of
// standard input is "VERB PATH COUNT BYTES THREADS": do VERB to PATH/0, PATH/1, ... and print a
// sum.
//
//   write    BYTES bytes each; their total      mkdir   the count
//   read     their total length                 stat    their total length
//   digest   the sum of their CRC32s            delete  the count
#include <atomic>
#include <iostream>
#include <thread>

#include "common/bytes.h"
#include "common/crc.h"
#include "fs/file_system.h"

namespace tusk {
namespace {

absl::StatusOr<int64_t> Do(const std::string& verb, fs::FileSystem& fs, const std::string& path,
                           int64_t bytes, std::string& buffer) {
  if (verb == "write") {
    ASSIGN_OR_RETURN(const auto writer, fs.Create(path, {}));
    for (int64_t left = bytes; left > 0; left -= std::ssize(buffer)) {
      RETURN_IF_ERROR(writer->Write(std::string_view(buffer).substr(0, left)));
    }
    RETURN_IF_ERROR(writer->Close());
    return bytes;
  }
  if (verb == "read" || verb == "digest") {
    ASSIGN_OR_RETURN(const auto reader, fs.Open(path));
    uint32_t crc = 0;
    while (reader->position() < reader->length()) {
      ASSIGN_OR_RETURN(const size_t got, reader->Read(buffer));
      if (verb == "digest") crc = Crc32({buffer.data(), got}, crc);
    }
    return verb == "digest" ? crc : reader->position();
  }
  if (verb == "stat") {
    ASSIGN_OR_RETURN(const fs::FileStatus status, fs.Stat(path));
    return status.length;
  }
  RETURN_IF_ERROR(verb == "mkdir" ? fs.MakeDirectories(path, 0777) : fs.Delete(path, true));
  return 1;
}

absl::Status Serve() {
  ASSIGN_OR_RETURN(const Configuration configuration, Configuration::FromEnvironment());
  fs::FileSystems file_systems(configuration);
  ASSIGN_OR_RETURN(const fs::Location root, file_systems.Resolve("/"));
  std::string pattern(kMiB, '\0');
  for (size_t i = 0; i < pattern.size(); ++i) pattern[i] = static_cast<char>(i % 251);

  std::string verb;
  std::string path;
  for (int64_t count = 0, bytes = 0, width = 0;
       std::cin >> verb >> path >> count >> bytes >> width;) {
    std::atomic<int64_t> next = 0;
    std::atomic<int64_t> sum = 0;
    std::vector<absl::Status> outcomes(width);
    std::vector<std::jthread> threads(width);
    for (int64_t t = 0; t < width; ++t) {
      threads[t] = std::jthread([&, t, buffer = pattern]() mutable {
        for (int64_t i = next++; i < count && outcomes[t].ok(); i = next++) {
          const auto result = Do(verb, *root.fs, fmt::format("{}/{}", path, i), bytes, buffer);
          outcomes[t] = result.status();
          sum += result.value_or(0);
        }
      });
    }
    threads.clear();
    for (const absl::Status& outcome : outcomes) RETURN_IF_ERROR(outcome);
    std::cout << sum << '\n' << std::flush;
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace tusk

int main() {
  const absl::Status status = tusk::Serve();
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
