#include "tests/availability/availability_testing.h"

#include "common/text.h"

namespace tusk::test {
namespace {

std::string StateOf(const TestCluster& cluster, const std::string& daemon) {
  const bool is_namenode = daemon.starts_with("namenode");
  return cluster
      .Run({is_namenode ? "haadmin" : "rmadmin", "-getServiceState",
            fmt::format("{}{}", is_namenode ? "nn" : "rm", daemon.back())})
      .out;
}

std::string Contents(fs::FileSystem& fs, const std::string& path) {
  const std::unique_ptr<fs::Reader> reader = Must(fs.Open(path));
  std::string contents(reader->length(), '\0');
  Must(reader->Read(contents));
  return contents;
}

}  // namespace

std::string AwaitActive(const TestCluster& cluster, const std::string& role,
                        const std::string& not_this) {
  std::string daemon = role + "-1";
  const bool is_found = Eventually([&] {
    daemon = PartnerOf(daemon);
    return daemon != not_this && StateOf(cluster, daemon) == "active\n";
  });
  if (!is_found) throw std::runtime_error("no " + role + " became active");
  return daemon;
}

std::string PartnerOf(std::string daemon) {
  daemon.back() = daemon.back() == '1' ? '2' : '1';
  return daemon;
}

bool IsStandby(const TestCluster& cluster, const std::string& daemon) {
  return StateOf(cluster, daemon) == "standby\n";
}

void Reconfigure(const TestCluster& cluster, const Settings& settings) {
  // The file that is read last.
  const std::filesystem::path path = cluster.folder() / "conf" / "mapred-site.xml";
  std::string xml = ReadFile(path);
  const std::string added = SettingsToXml(settings);
  xml.replace(xml.rfind("</configuration>"), std::string::npos, added, added.find("<property>"));
  WriteFile(path, xml);
}

SteadyLoad::SteadyLoad(const TestCluster& cluster)
    : file_systems_(cluster.configuration()), fs_(Must(file_systems_.Resolve("/")).fs) {
  for (const auto client : {&SteadyLoad::Shuffle, &SteadyLoad::Append}) {
    clients_.emplace_back([this, client](const std::stop_token& stop) {
      try {
        (this->*client)(stop);
      } catch (const std::exception& failure) {
        ADD_FAILURE() << failure.what();
        has_failed_ = true;
      }
    });
  }
  AwaitProgress();
}

// Each of these calls would fail if it took effect twice.
void SteadyLoad::Shuffle(const std::stop_token& stop) {
  for (; !stop.stop_requested(); ++rounds_) {
    const std::string name = std::to_string(rounds_);
    const std::unique_ptr<fs::Writer> file = Must(fs_->Create("/load/new", {}));
    Must(file->Write(name));
    Must(file->Close());
    Must(fs_->Rename("/load/new", "/load/" + name, /*overwrite=*/false));
    if (Contents(*fs_, "/load/" + name) != name) throw std::runtime_error("a read was stale");
    if (rounds_ % 2 == 1) Must(fs_->Delete("/load/" + name, /*recursive=*/false));
  }
}

void SteadyLoad::Append(const std::stop_token& stop) {
  const std::unique_ptr<fs::Writer> file = Must(fs_->Create("/open", {.block_size = 1 << 20}));
  for (; !stop.stop_requested(); ++lines_) {
    Must(file->Write(fmt::format("{:>4999}\n", lines_.load())));
    Must(file->Sync());
  }
  Must(file->Close());
}

void SteadyLoad::AwaitProgress() const {
  ASSERT_TRUE(Eventually([this, rounds = rounds_ + 10, lines = lines_ + 250] {
    return has_failed_ || (rounds_ > rounds && lines_ > lines);
  }));
}

void SteadyLoad::Finish() {
  clients_.clear();
  EXPECT_EQ(std::ssize(Must(fs_->List("/load"))), (rounds_ + 1) / 2);
  for (int round = 0; round < rounds_; round += 2) {
    ASSERT_EQ(Contents(*fs_, fmt::format("/load/{}", round)), std::to_string(round));
  }
  std::string lines;
  for (int line = 0; line < lines_; ++line) lines += fmt::format("{:>4999}\n", line);
  EXPECT_TRUE(Contents(*fs_, "/open") == lines);
}

}  // namespace tusk::test
