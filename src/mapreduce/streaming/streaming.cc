#include "mapreduce/streaming/streaming.h"

#include <optional>

#include "common/keys/streaming.h"
#include "mapreduce/job.h"
#include "mapreduce/streaming/aggregate.h"
#include "mapreduce/streaming/combiner.h"
#include "mapreduce/streaming/formats.h"
#include "mapreduce/streaming/options.h"
#include "mapreduce/streaming/records.h"
#include "mapreduce/streaming/script.h"

namespace tusk::streaming {
namespace {

class StreamJob : public Job<std::string, std::string> {
 public:
  using Input = AnyInput;
  using Output = AnyOutput;
  // The script needs the rest.
  static Settings Defaults() { return {{keys::kSortPercent.name(), "25"}}; }

  void Setup() {
    const Configuration& settings = context().configuration();
    const bool is_map = context().facts().is_map;
    reduces_ = context().facts().reduces;
    shuffling_ = std::make_unique<Shuffling>(settings);
    hides_keys_ = AnyInput::HidesKeys(settings);
    command_ = settings.Get(is_map ? keys::kStreamMapper : keys::kStreamReducer);
    separator_ =
        settings.Get(is_map ? keys::kStreamMapInputSeparator : keys::kStreamReduceInputSeparator);
    splitter_ = {
        settings.Get(is_map ? keys::kStreamMapOutputSeparator : keys::kStreamReduceOutputSeparator),
        settings.Get(is_map ? keys::kStreamMapKeyFields : keys::kStreamReduceKeyFields)};
    if (is_map && !command_.empty()) script_.emplace(command_, context());
  }

  void Map(AnyInput::Source& record, auto& out) {
    const auto take = [&](std::string_view line) { EmitMapped(splitter_.Split(line), out); };
    if (!script_)
      return hides_keys_ ? take(record.Value()) : EmitMapped({record.Key(), record.Value()}, out);
    if (hides_keys_) return script_->Send(take, record.Value());
    script_->Send(take, record.Key(), std::string_view(separator_), record.Value());
  }
  void CleanupMap(auto& out) {
    if (script_)
      script_->Finish([&](std::string_view line) { EmitMapped(splitter_.Split(line), out); });
  }
  // It is called from Emit, so the answer is still that record's.
  int Partition(std::string_view /*key*/, int /*reduces*/) const { return partition_; }

  mapreduce::SortBuffer::Combiner SpillCombiner() {
    std::string command = context().configuration().Get(keys::kStreamCombiner);
    return command.empty() ? nullptr : MakeCombiner(std::move(command), context());
  }

  // A reducer that would get no input is not started.
  void Reduce(std::string_view key, auto& values, auto& out) {
    if (!script_ && command_ == kAggregate) return Aggregate(key, values, out);
    if (!script_ && !command_.empty()) script_.emplace(command_, context());
    const auto take = [&](std::string_view line) { EmitReduced(splitter_.Split(line), out); };
    for (const std::string_view value : values) {
      const Record record = shuffling_->Unpack({key, value});
      script_ ? script_->Send(take, record.key, std::string_view(separator_), record.value)
              : EmitReduced(record, out);
    }
  }
  void CleanupReduce(auto& out) {
    if (script_)
      script_->Finish([&](std::string_view line) { EmitReduced(splitter_.Split(line), out); });
  }

 private:
  void EmitMapped(Record record, auto& out) {
    if (reduces_ > 0) {
      partition_ = shuffling_->PartitionOf(record.key, reduces_);
      record = shuffling_->Pack(record);
    }
    out.Emit(record.key, record.value);
  }
  static void EmitReduced(const Record& record, auto& out) { out.Emit(record.key, record.value); }

  void Aggregate(std::string_view key, auto& values, auto& out) {
    const std::string own_key(shuffling_->Unpack({key, *values.begin()}).key);
    Aggregator aggregator(own_key);
    for (const std::string_view value : values)
      aggregator.Add(shuffling_->Unpack({key, value}).value);
    out.Emit(aggregator.id(), aggregator.Report());
  }

  int reduces_ = 0;
  int partition_ = 0;
  bool hides_keys_ = false;
  std::string command_;
  std::string separator_;
  LineSplitter splitter_;
  std::unique_ptr<Shuffling> shuffling_;
  std::optional<Script> script_;
};

struct NLineMapper : StreamJob {
  struct Input : AnyInput {
    static std::vector<int64_t> SplitPoints(const InputFile& file, int64_t split_bytes) {
      return NLineInput::SplitPoints(file, split_bytes);
    }
    using AnyInput::AnyInput;
  };
};

}  // namespace

void Drive(Driver& driver) {
  const Options options = Options::Parse(driver.configuration(), driver.args());
  // These refuse bad settings now, rather than in every task.
  const Shuffling shuffling(options.configuration);
  AnyInput::HidesKeys(options.configuration);

  Submission<StreamJob> job(driver);
  for (const auto& [name, value] : options.configuration.All()) job.Set(name, value);
  const bool by_lines =
      SimpleName(options.configuration.Get(keys::kStreamInputFormat)) == "NLineInputFormat";
  const std::string inputs = fmt::format("{}", fmt::join(options.inputs, ","));
  by_lines ? job.Input<NLineMapper>(inputs) : job.Input(inputs);
  if (options.in_background) job.InBackground();
  job.Output(options.output).Run();
}

int ExitCodeOf(const absl::Status& failure) {
  switch (KindOf(failure)) {
    case ErrorKind::kCancelled:
      return 1;
    case ErrorKind::kNotFound:
      return 2;
    case ErrorKind::kInvalidArgument:
    case ErrorKind::kInvalidResourceRequest:
      return 3;
    case ErrorKind::kAlreadyExists:
      return 4;
    default:
      return 5;
  }
}

}  // namespace tusk::streaming
