// `tusk fsck`. It reads the NameNode's listings, which carry each block's replicas, so it holds no
// lock for long and reads no data.
#include <algorithm>
#include <set>

#include "cli/admin/namenode_client.h"
#include "cli/commands.h"
#include "common/log.h"
#include "fs/file_system.h"
#include "fs/hdfs/client.h"
#include "fs/paths.h"

namespace tusk::cli {
namespace {

using Options = std::set<std::string, std::less<>>;

constexpr std::string_view kOptions[] = {"-files", "-blocks",       "-locations",
                                         "-racks", "-openforwrite", "-list-corruptfileblocks",
                                         "-move",  "-delete"};

struct Totals {
  int64_t folders = 0;
  int64_t files = 0;
  int64_t open_files = 0;
  int64_t bytes = 0;
  int64_t blocks = 0;
  int64_t replicas = 0;
  int64_t wanted_replicas = 0;
  int64_t missing_replicas = 0;
  int64_t under_replicated = 0;
  int64_t over_replicated = 0;
  int64_t on_one_rack = 0;
  int64_t missing = 0;
  int64_t corrupt = 0;
  int64_t damaged_files = 0;
};

bool IsLost(const pb::LocatedBlock& block) { return block.corrupt() || block.locations().empty(); }

std::string NameOf(const pb::ExtendedBlock& block) {
  return fmt::format("{}:blk_{}_{}", block.pool_id(), block.block_id(), block.generation_stamp());
}

std::string Share(int64_t part, int64_t whole) {
  return fmt::format("{} ({:.1f} %)", part, whole == 0 ? 0.0 : 100.0 * part / whole);
}

class Checker {
 public:
  Checker(fs::hdfs::Client& client, fs::FileSystem& fs, Options options)
      : client_(client), fs_(fs), options_(std::move(options)) {}

  absl::StatusOr<int> Run(const std::string& top) {
    ASSIGN_OR_RETURN(const fs::FileStatus status, fs_.Stat(top));
    if (Has("-move") || Has("-delete")) RETURN_IF_ERROR(CheckNotInSafeMode());
    FindNodes();
    totals_.folders = status.is_directory ? 1 : 0;
    for (pending_ = {top}; !pending_.empty();) {
      const std::string folder = std::move(pending_.back());
      pending_.pop_back();
      RETURN_IF_ERROR(CheckEntries(folder));
    }
    if (Has("-list-corruptfileblocks")) {
      fmt::print("The filesystem under path '{}' has {} CORRUPT files\n", EscapeControls(top),
                 totals_.damaged_files);
    } else {
      PrintSummary(top);
    }
    return totals_.damaged_files == 0 ? 0 : 1;
  }

 private:
  bool Has(std::string_view option) const { return options_.contains(option); }

  absl::Status CheckNotInSafeMode() {
    pb::SetSafeModeRequest request;
    request.set_action(pb::SetSafeModeRequest::GET);
    ASSIGN_OR_RETURN(const auto is_on, client_.Call(client_namenode::kSetSafeMode, request));
    if (!is_on.result()) return absl::OkStatus();
    return Error(ErrorKind::kSafeMode,
                 "the NameNode is in safe mode, so blocks may only be unreported; start every "
                 "DataNode and leave safe mode first");
  }

  // Only a superuser may ask. Others get no figures about nodes and racks.
  void FindNodes() {
    pb::GetDataNodeReportRequest request;
    request.set_type(pb::GetDataNodeReportRequest::LIVE);
    const auto report = client_.Call(client_namenode::kGetDataNodeReport, request);
    if (!report.ok()) return;
    nodes_ = report->nodes_size();
    for (const pb::DataNodeInfo& node : report->nodes()) {
      if (node.admin_state() == pb::DataNodeInfo::NORMAL) racks_.insert(node.rack());
    }
  }

  absl::Status CheckEntries(const std::string& folder) {
    pb::GetListingRequest request;
    request.set_path(folder);
    request.set_start_after("");
    request.set_need_locations(true);
    const size_t first_subfolder = pending_.size();
    for (bool has_more = true; has_more;) {
      ASSIGN_OR_RETURN(const auto page, client_.Call(client_namenode::kGetListing, request));
      for (const pb::HdfsFileStatus& entry : page.listing().entries()) {
        const std::string path = entry.name().empty() ? folder : fs::JoinPath(folder, entry.name());
        request.set_start_after(entry.name());
        if (entry.type() != pb::HdfsFileStatus::DIRECTORY) {
          RETURN_IF_ERROR(CheckFile(path, entry));
          continue;
        }
        ++totals_.folders;
        pending_.push_back(path);
        if (Has("-files")) fmt::print("{} <dir>\n", EscapeControls(path));
      }
      has_more = page.listing().remaining() > 0;
    }
    std::reverse(pending_.begin() + first_subfolder, pending_.end());
    return absl::OkStatus();
  }

  // An open file's finished blocks are checked like any others.
  absl::Status CheckFile(const std::string& path, const pb::HdfsFileStatus& file) {
    const std::string shown = EscapeControls(path);
    const auto& blocks = file.locations().blocks();
    const bool is_open = file.locations().under_construction();
    ++totals_.files;
    totals_.open_files += is_open ? 1 : 0;
    totals_.bytes += file.length();
    std::string faults;
    for (const pb::LocatedBlock& block : blocks)
      faults += CheckBlock(shown, block, file.replication());

    if (Has("-files") || (is_open && Has("-openforwrite"))) {
      fmt::print("{} {} bytes, replicated: replication={}, {} block(s){} {}\n", shown,
                 file.length(), file.replication(), blocks.size(),
                 is_open ? ", OPENFORWRITE: " : ": ", faults.empty() ? "OK" : "");
    }
    fmt::print("{}", faults);
    for (int i = 0; Has("-blocks") && i < blocks.size(); ++i) PrintBlock(i, blocks[i]);

    if (std::ranges::none_of(blocks, IsLost)) return absl::OkStatus();
    ++totals_.damaged_files;
    if (Has("-move")) RETURN_IF_ERROR(Salvage(path, file.locations()));
    return Has("-delete") ? fs_.Delete(path, /*recursive=*/false) : absl::OkStatus();
  }

  // Counts the block, and returns a line for each fault.
  std::string CheckBlock(const std::string& path, const pb::LocatedBlock& block, int64_t wanted) {
    const std::string name = NameOf(block.block());
    const int64_t live = LiveReplicas(block);
    ++totals_.blocks;
    totals_.replicas += live;
    totals_.wanted_replicas += wanted;
    if (IsLost(block)) {
      ++(block.corrupt() ? totals_.corrupt : totals_.missing);
      if (Has("-list-corruptfileblocks"))
        return fmt::format("blk_{}\t{}\n", block.block().block_id(), path);
      return fmt::format("{}: {} {} of {} B\n", path, block.corrupt() ? "CORRUPT" : "MISSING", name,
                         block.block().num_bytes());
    }
    if (Has("-list-corruptfileblocks")) return "";

    std::string faults;
    totals_.over_replicated += live > wanted ? 1 : 0;
    if (live < wanted) {
      ++totals_.under_replicated;
      totals_.missing_replicas += wanted - live;
      faults = fmt::format(
          "{}:  Under replicated {}. Target Replicas is {} but found {} live replica(s).\n", path,
          name, wanted, live);
    }
    const std::string& rack = block.locations(0).rack();
    if (wanted > 1 && racks_.size() > 1 &&
        std::ranges::count(block.locations(), rack, &pb::DataNodeInfo::rack) ==
            block.locations_size()) {
      ++totals_.on_one_rack;
      faults += fmt::format("{}:  Replica placement policy is violated for {}. It is only in {}.\n",
                            path, name, EscapeControls(rack));
    }
    return faults;
  }

  static int64_t LiveReplicas(const pb::LocatedBlock& block) {
    if (block.corrupt()) return 0;
    return std::ranges::count(block.locations(), pb::DataNodeInfo::NORMAL,
                              &pb::DataNodeInfo::admin_state);
  }

  void PrintBlock(int index, const pb::LocatedBlock& block) const {
    std::vector<std::string> places;
    for (const pb::DataNodeInfo& node : block.locations()) {
      const Address address = transfer::TransferAddress(node);
      places.push_back(Has("-racks") ? fmt::format("{}/{}", node.rack(), address)
                                     : fmt::format("DatanodeInfoWithStorage[{},{},DISK]", address,
                                                   node.id().uuid()));
    }
    const std::string where =
        Has("-locations") || Has("-racks") ? fmt::format("  [{}]", fmt::join(places, ", ")) : "";
    fmt::print("{}. {} len={} Live_repl={}{}\n", index, NameOf(block.block()),
               block.block().num_bytes(), LiveReplicas(block), EscapeControls(where));
  }

  // Copies each run of good blocks to /lost+found/<path>/<offset>.
  absl::Status Salvage(const std::string& path, const pb::LocatedBlocks& located) {
    ASSIGN_OR_RETURN(const std::unique_ptr<fs::Reader> from, fs_.Open(path));
    std::unique_ptr<fs::Writer> to;
    std::string buffer(kMiB, '\0');
    for (const pb::LocatedBlock& block : located.blocks()) {
      if (IsLost(block)) {
        if (to != nullptr) RETURN_IF_ERROR(std::exchange(to, nullptr)->Close());
        continue;
      }
      if (to == nullptr) {
        ASSIGN_OR_RETURN(to, fs_.Create(fmt::format("/lost+found{}/{}", path, block.offset()),
                                        {.overwrite = true, .mode = 0600}));
      }
      RETURN_IF_ERROR(from->Seek(block.offset()));
      for (int64_t left = block.block().num_bytes(); left > 0; left -= kMiB) {
        ASSIGN_OR_RETURN(const size_t got,
                         from->Read(std::span(buffer).first(std::min(left, kMiB))));
        RETURN_IF_ERROR(to->Write({buffer.data(), got}));
      }
    }
    return to == nullptr ? absl::OkStatus() : to->Close();
  }

  void PrintSummary(const std::string& top) const {
    const Totals& t = totals_;
    const std::string_view health = t.damaged_files == 0 ? "HEALTHY" : "CORRUPT";
    fmt::print("\nStatus: {}\n", health);
    if (nodes_)
      fmt::print(" Number of data-nodes:\t{}\n Number of racks:\t\t{}\n", *nodes_, racks_.size());
    fmt::print(" Total dirs:\t\t\t{}\n\nReplicated Blocks:\n Total size:\t{} B\n", t.folders,
               t.bytes);
    fmt::print(
        " Total files:\t{}{}\n", t.files,
        t.open_files == 0 ? "" : fmt::format(" (Files currently being written: {})", t.open_files));
    const int64_t blocks = std::max<int64_t>(t.blocks, 1);
    fmt::print(" Total blocks (validated):\t{} (avg. block size {} B)\n", t.blocks,
               t.bytes / blocks);
    fmt::print(" Minimally replicated blocks:\t{}\n",
               Share(t.blocks - t.missing - t.corrupt, t.blocks));
    fmt::print(" Over-replicated blocks:\t{}\n", Share(t.over_replicated, t.blocks));
    fmt::print(" Under-replicated blocks:\t{}\n", Share(t.under_replicated, t.blocks));
    fmt::print(" Mis-replicated blocks:\t\t{}\n", Share(t.on_one_rack, t.blocks));
    fmt::print(" Average block replication:\t{:.1f}\n", static_cast<double>(t.replicas) / blocks);
    fmt::print(" Missing blocks:\t\t{}\n Corrupt blocks:\t\t{}\n", t.missing, t.corrupt);
    fmt::print(" Missing replicas:\t\t{}\n", Share(t.missing_replicas, t.wanted_replicas));
    fmt::print("\nThe filesystem under path '{}' is {}\n", EscapeControls(top), health);
  }

  fs::hdfs::Client& client_;
  fs::FileSystem& fs_;
  const Options options_;
  std::optional<int> nodes_;
  std::set<std::string> racks_;
  std::vector<std::string> pending_;  // Folders to list.
  Totals totals_;
};

absl::StatusOr<int> Fsck(Arguments args) {
  ASSIGN_OR_RETURN(Configuration configuration, Configuration::FromEnvironment());
  ASSIGN_OR_RETURN(configuration, TakeGenericOptions(configuration, args));
  Options options;
  std::optional<std::string> name;
  for (const std::string& arg : args) {
    if (std::ranges::count(kOptions, arg) > 0) {
      options.insert(arg);
    } else if (arg.starts_with('-') || std::exchange(name, arg)) {
      return Error(ErrorKind::kInvalidArgument, "usage: tusk fsck [PATH] [{}]",
                   fmt::join(kOptions, "] ["));
    }
  }
  fs::FileSystems file_systems(configuration);
  ASSIGN_OR_RETURN(const fs::Location top, ResolveInNamespace(file_systems, name.value_or("/")));
  ASSIGN_OR_RETURN(const auto namenodes, NameNodesOf(top, configuration));
  fs::hdfs::Client client(namenodes, configuration, CurrentUser());
  return Checker(client, *top.fs, std::move(options)).Run(top.path);
}

const Command kFsck("fsck", "Check that files' blocks have their replicas", Fsck);

}  // namespace
}  // namespace tusk::cli
