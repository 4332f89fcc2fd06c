#include "nodemanager/keeper/process_tree.h"

#include <dirent.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "common/bytes.h"

namespace tusk::nodemanager {
namespace {

std::string FolderOf(pid_t process) { return "/proc/" + std::to_string(process); }

// Empty if the process has gone.
std::string ReadProcFile(const std::string& path) {
  std::string text;
  if (std::FILE* file = std::fopen(path.c_str(), "re")) {
    std::array<char, 4096> buffer{};
    while (std::feof(file) == 0 && std::ferror(file) == 0) {
      text.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file));
    }
    std::fclose(file);
  }
  return text;
}

std::vector<pid_t> ChildrenOf(pid_t parent) {
  std::vector<pid_t> children;
  const std::string threads = FolderOf(parent) + "/task/";
  DIR* folder = opendir(threads.c_str());
  if (folder == nullptr) return children;
  while (const dirent* thread = readdir(folder)) {
    if (thread->d_name[0] == '.') continue;
    std::string list = ReadProcFile(threads + thread->d_name + "/children");
    char* next = list.data();
    while (const auto child = static_cast<pid_t>(std::strtol(next, &next, 10))) {
      children.push_back(child);
    }
  }
  closedir(folder);
  return children;
}

// The sum of two "<name>: <n> kB" lines.
std::optional<int64_t> SumOfFields(const std::string& path, std::string_view first,
                                   std::string_view second) {
  const std::string text = ReadProcFile(path);
  int64_t bytes = 0;
  for (const std::string_view name : {first, second}) {
    const size_t found = text.find(name);
    if (found == std::string::npos) return std::nullopt;
    bytes += std::atoll(&text[found + name.size()]) * kKiB;
  }
  return bytes;
}

}  // namespace

bool CanListChildren() { return access("/proc/thread-self/children", R_OK) == 0; }

std::vector<pid_t> DescendantsOf(pid_t ancestor) {
  std::vector<pid_t> found = ChildrenOf(ancestor);
  for (size_t i = 0; i < found.size(); ++i) {
    const std::vector<pid_t> children = ChildrenOf(found[i]);
    found.insert(found.end(), children.begin(), children.end());
  }
  return found;
}

// Each round orphans the next generation, which thereby becomes our children.
void KillDescendants(const std::set<pid_t>& spared) {
  while (true) {
    std::vector<pid_t> children = ChildrenOf(getpid());
    std::erase_if(children, [&](pid_t child) { return spared.contains(child); });
    if (children.empty()) return;
    for (const pid_t child : children) {
      kill(-child, SIGKILL);  // Any group that it began.
      kill(child, SIGKILL);
    }
    for (const pid_t child : children) waitpid(child, nullptr, 0);
  }
}

int64_t ResidentBytes(pid_t process) {
  return SumOfFields(FolderOf(process) + "/status", "\nRssAnon:", "\nRssShmem:").value_or(0);
}

int64_t ProportionalBytes(pid_t process) {
  const std::optional<int64_t> bytes =
      SumOfFields(FolderOf(process) + "/smaps_rollup", "\nPss_Anon:", "\nPss_Shmem:");
  return bytes ? *bytes : ResidentBytes(process);
}

}  // namespace tusk::nodemanager
