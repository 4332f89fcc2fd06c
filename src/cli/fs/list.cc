// -ls.

#include <algorithm>
#include <cmath>
#include <ctime>

#include <fmt/chrono.h>

#include "cli/fs/shell.h"

namespace tusk::cli {
namespace {

std::string ModeText(const fs::FileStatus& status) {
  std::string text = status.is_directory ? "drwxrwxrwx" : "-rwxrwxrwx";
  for (int bit = 0; bit < 9; ++bit) {
    if ((status.mode >> bit & 1) == 0) text[9 - bit] = '-';
  }
  if ((status.mode & 01000) != 0) text[9] = text[9] == 'x' ? 't' : 'T';
  return text;
}

// "81", "2 K", "18.8 K".
std::string ReadableSize(int64_t bytes) {
  if (bytes < 1024) return std::to_string(bytes);
  for (int shift = 10;; shift += 10) {
    const char prefix = "KMGTPE"[shift / 10 - 1];
    const double scaled = std::round(std::ldexp(bytes, -shift) * 10) / 10;
    if (scaled >= 1024) continue;
    const bool exact = bytes % (int64_t{1} << shift) == 0;
    return fmt::format("{:.{}f} {}", scaled, exact ? 0 : 1, prefix);
  }
}

class Lister {
 public:
  explicit Lister(Shell& shell) : shell_(shell) {}

  absl::Status ListOperand(const PathItem& item) {
    if (item.is_directory() && !shell_.Has("-d")) return ListFolder(item);
    FitColumns(*item.status);
    Print(item);
    return absl::OkStatus();
  }

 private:
  absl::Status ListFolder(const PathItem& folder) {
    ASSIGN_OR_RETURN(std::vector<PathItem> children, Shell::Children(folder));
    const bool recursive = shell_.Has("-R");
    if (!recursive && !shell_.Has("-C") && !children.empty()) {
      PrintLine(fmt::format("Found {} items", children.size()));
    }
    if (!recursive || shell_.Has("-t") || shell_.Has("-S") || shell_.Has("-r")) Sort(children);
    for (const PathItem& child : children) FitColumns(*child.status);
    shell_.ForEach(children, [&](const PathItem& child) {
      Print(child);
      return recursive && child.is_directory() ? ListFolder(child) : absl::OkStatus();
    });
    return absl::OkStatus();
  }

  // Ties stay in name order, even in reverse.
  void Sort(std::vector<PathItem>& items) const {
    std::ranges::sort(items, {}, &PathItem::shown);
    const bool by_time = shell_.Has("-t");
    const bool reverse = shell_.Has("-r");
    if (by_time || shell_.Has("-S")) {
      std::ranges::stable_sort(items, {}, [&](const PathItem& item) {
        return (by_time ? TimeOf(*item.status) : item.status->length) * (reverse ? 1 : -1);
      });
    } else if (reverse) {
      std::ranges::reverse(items);
    }
  }

  int64_t TimeOf(const fs::FileStatus& status) const {
    return shell_.Has("-u") ? status.accessed_millis : status.modified_millis;
  }

  void FitColumns(const fs::FileStatus& status) {
    owner_width_ = std::max(owner_width_, status.owner.size());
    group_width_ = std::max(group_width_, status.group.size());
    size_width_ = std::max(size_width_, fmt::formatted_size("{}", status.length));
  }

  void Print(const PathItem& item) const {
    std::string name = item.shown;
    if (shell_.Has("-q")) {
      std::ranges::replace_if(name, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
    }
    if (shell_.Has("-C")) return PrintLine(name);
    const fs::FileStatus& status = *item.status;
    PrintLine(fmt::format(
        "{} {:>3} {:<{}} {:<{}} {:>{}} {:%Y-%m-%d %H:%M} {}", ModeText(status),
        status.is_directory ? "-" : std::to_string(status.replication), status.owner, owner_width_,
        status.group, group_width_,
        shell_.Has("-h") ? ReadableSize(status.length) : std::to_string(status.length), size_width_,
        fmt::localtime(static_cast<std::time_t>(TimeOf(status) / 1000)), name));
  }

  Shell& shell_;
  size_t owner_width_ = 1;
  size_t group_width_ = 1;
  size_t size_width_ = 10;
};

absl::Status List(Shell& shell) {
  Lister lister(shell);
  shell.ForEach(shell.ExpandAll(shell.operands().empty() ? Arguments{"."} : shell.operands()),
                [&](const PathItem& item) { return lister.ListOperand(item); });
  return absl::OkStatus();
}

const ShellVerb kLs({
    .name = "ls",
    .usage = "[-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [-u] [<path> ...]",
    .help = "Lists files and the contents of folders, by default of the home folder.\n"
            "  -C  only the paths\n"
            "  -d  folders themselves, not their contents\n"
            "  -h  sizes in K, M and G\n"
            "  -q  ? for each control character in a name\n"
            "  -R  everything below, too\n"
            "  -t  newest first\n"
            "  -S  largest first\n"
            "  -r  in reverse order\n"
            "  -u  times of last access, not of last change",
    .run = List,
});

}  // namespace
}  // namespace tusk::cli
