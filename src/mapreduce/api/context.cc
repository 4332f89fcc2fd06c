#include "mapreduce/api/context.h"

#include "common/keys/mapreduce.h"
#include "common/text.h"

namespace tusk {
namespace {

constexpr size_t kMaxStatusBytes = 512;
constexpr size_t kMaxCounterNameBytes = 256;
constexpr size_t kMaxCounters = 1000;
constexpr size_t kMaxOutputs = 20'000;

}  // namespace

std::string Context::Setting(std::string_view name, std::optional<std::string> fallback) const {
  std::optional<std::string> value = configuration().Find(name);
  if (value) return *std::move(value);
  if (!fallback) ThrowInvalid("the job needs a setting; give -D {}=VALUE", name);
  return *std::move(fallback);
}

int64_t Context::IntSetting(std::string_view name, std::optional<int64_t> fallback) const {
  if (fallback && !configuration().Find(name)) return *fallback;
  const std::string text = Setting(name);
  const std::optional<int64_t> number = ParseInt(text);
  if (!number) ThrowInvalid("{} cannot be '{}'; make it a whole number", name, text);
  return *number;
}

const std::filesystem::path& Context::work_folder() {
  if (work_folder_.empty()) work_folder_ = facts_.make_work_folder();
  return work_folder_;
}

std::filesystem::path Context::SideFile(std::string_view name) {
  std::filesystem::path path = work_folder() / name;
  if (!std::filesystem::exists(path)) {
    ThrowInvalid("the job has no side file '{}'; ship it with -files or -archives", name);
  }
  return path;
}

int64_t& Context::Counter(std::string_view group, std::string_view name) {
  int64_t& value =
      counters_.At({group.substr(0, kMaxCounterNameBytes), name.substr(0, kMaxCounterNameBytes)});
  if (counters_.size() > kMaxCounters) {
    ThrowInvalid("a task cannot have over {} counters; emit such counts as records", kMaxCounters);
  }
  Progress();
  return value;
}

void Context::SetStatus(std::string_view status) {
  Progress();
  const std::lock_guard lock(mutex_);
  status_ = status.substr(0, kMaxStatusBytes);
}

std::string Context::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

OutputFile Context::FileNamed(std::string_view name) const {
  for (const std::string_view part : Split(name, '/')) {
    if (part.empty() || part == "." || part == ".." ||
        part.find_first_of(std::string_view(":\0", 2)) != std::string_view::npos) {
      ThrowInvalid("'{}' cannot name an output; give a relative path without '..' or ':'", name);
    }
  }
  return {configuration(),
          fmt::format("{}-{}-{:05}", name, facts_.is_map ? 'm' : 'r', facts_.partition),
          facts_.create_file};
}

Context::Outputs::iterator Context::AddOutput(std::string_view name,
                                              std::unique_ptr<mapreduce::AnyOutput> output) {
  if (name == "part") ThrowInvalid("'part' is the name of the job's main output; choose another");
  if (outputs_.size() == kMaxOutputs) {
    ThrowInvalid("a task cannot write over {} files; use more tasks, or fewer names", kMaxOutputs);
  }
  if (const int64_t most = configuration().Get(keys::kMaxOpenOutputs); open_outputs_++ >= most) {
    ThrowInvalid("a task cannot have over {} outputs open; call CloseOutput, or raise {}", most,
                 keys::kMaxOpenOutputs.name());
  }
  return outputs_.emplace(name, std::move(output)).first;
}

void Context::CloseOutput(std::string_view name) {
  const auto found = outputs_.find(name);
  if (found == outputs_.end() || found->second == nullptr) return;
  std::exchange(found->second, nullptr)->Close();
  --open_outputs_;
}

void Context::CloseOutputs() {
  for (const auto& [name, output] : outputs_) CloseOutput(name);
}

}  // namespace tusk
