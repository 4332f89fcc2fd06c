// The real members and contenders, on a network and disks that misbehave by a seed.
// TUSK_QUORUM_SEEDS sets how many seeds run.
#include <deque>
#include <map>

#include "common/system.h"
#include "common/text.h"
#include "journal/quorum/contender.h"
#include "journal/quorum/member.h"
#include "journal/quorum/timing.h"
#include "tests/journal/memory_disk.h"
#include "tests/support/testing.h"

namespace tusk::journal {
namespace {

using Records = std::vector<std::string>;

constexpr Duration kFaultyTime = 20s;
constexpr Duration kLongestRecovery = 30s;
constexpr int64_t kSegmentBytes = 4000;

enum class PlantedBug {
  kNone,
  kRecoveryTakesTheFirstCopy,
  kRecoveryTakesTheLongestCopy,
};

struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void Require(bool holds, const char* what) {
  if (!holds) throw Violation(what);
}

class Simulation {
 public:
  Simulation(uint64_t seed, PlantedBug bug) : random_(seed), bug_(bug) {
    nodes_.resize(Chance(0.25) ? 5 : 3);
    loss_ = Chance(0.3) ? 0 : Real(0.1);
    for (Node& node : nodes_) {
      Wipe(node);
      pb::JournalRequest found = SnapshotRequest(Chronicle({1, 0}), {});
      found.mutable_put_snapshot()->set_founds(Ask(node, {})->incarnation());
      test::Must(Ask(node, found));
    }
    daemons_.resize(Chance(0.3) ? 3 : 2);
    for (size_t i = 0; i < daemons_.size(); ++i) {
      daemons_[i].address = std::to_string(i);
      Restart(daemons_[i]);
      After(0s, [this, i] { Tick(daemons_[i]); });
    }
    After(1s, [this] { Disturb(); });
  }

  void Run() {
    while (now_ < MonoTime(kFaultyTime)) RunEvent();
    is_calm_ = true;
    cuts_.clear();
    for (Node& node : nodes_) Reboot(node);
    const size_t before = truth_.size();
    const auto all_vote = [this] { return std::ranges::all_of(nodes_, &Node::is_voter); };
    while (calm_commits_ < 5 || truth_.size() == before || !all_vote()) {
      Require(now_ < MonoTime(kFaultyTime + kLongestRecovery), "it did not recover in time");
      RunEvent();
    }
    // A last writer checks what the others left.
    const Epoch last_epoch = newest_epoch_;
    for (Daemon& daemon : daemons_) Restart(daemon);
    for (const MonoTime start = now_; newest_epoch_ == last_epoch; RunEvent()) {
      Require(now_ < start + kLongestRecovery, "no writer followed a restart");
    }
  }

  size_t committed() const { return truth_.size(); }
  Epoch epochs() const { return newest_epoch_; }

 private:
  struct Node {
    std::unique_ptr<test::MemoryDisk> disk;
    std::unique_ptr<Member> member;  // Null while it is down.
    double clock_rate = 1;
    bool is_voter = false;
  };
  struct Daemon {
    std::string address;
    Outbox outbox;
    std::optional<Contender> contender;
    double clock_rate = 1;
    MonoTime frozen_until;
    Epoch epoch = 0;  // In which `log` is the writer's.
    Records log;
  };

  bool Chance(double probability) { return Real(1) < probability; }
  double Real(double most) { return std::uniform_real_distribution(0.0, most)(random_); }
  Duration UpTo(Duration most) { return Duration(random_() % most.count()); }
  template <typename T>
  T& AnyOf(std::deque<T>& all) {
    return all[random_() % all.size()];
  }
  MonoTime Skewed(double rate) const {
    return MonoTime(1h + std::chrono::duration_cast<Duration>(now_.time_since_epoch() * rate));
  }

  void After(Duration delay, std::function<void()> event) {
    events_.emplace(now_ + delay, std::move(event));
  }
  void RunEvent() {
    const auto event = events_.extract(events_.begin());
    now_ = event.key();
    event.mapped()();
  }

  void Wipe(Node& node) {
    node.member = nullptr;
    node.disk = std::make_unique<test::MemoryDisk>(random_());
    node.is_voter = false;
    Reboot(node);
  }
  void Reboot(Node& node) {
    node.member = nullptr;
    node.disk->LosePower();
    node.clock_rate = 0.5 + Real(1.5);
    node.member = std::make_unique<Member>(*node.disk, "/log", random_(), kSegmentBytes);
  }
  void Restart(Daemon& daemon) {
    daemon.contender.emplace(daemon.address, nodes_.size(), daemon.outbox, random_());
    daemon.outbox = {};
    daemon.clock_rate = 0.5 + Real(1.5);
  }

  QuorumAnswer Ask(Node& node, pb::JournalRequest request) {
    if (node.member == nullptr) return Error(ErrorKind::kUnreachable, "it is down");
    request.set_owner("owner");
    QuorumAnswer answer = node.member->Handle(request, Skewed(node.clock_rate));
    if (answer.ok()) node.is_voter = answer->state().is_voter();
    if (!node.disk->has_failed()) return answer;
    node.member = nullptr;
    After(UpTo(2s), [this, &node] { Reboot(node); });
    return Error(ErrorKind::kUnreachable, "it has crashed");
  }

  // Runs `arrive` once for each copy of a message that gets through.
  void Transmit(const Daemon& daemon, const Node& node, const std::function<void()>& arrive) {
    if (is_calm_) return After(UpTo(5ms), arrive);
    if (cuts_[{&daemon, &node}] > now_ || Chance(loss_ / 4)) return;
    After(Chance(loss_) ? UpTo(3s) : UpTo(20ms), arrive);
    if (Chance(loss_)) After(UpTo(8s), arrive);
  }

  void Send(Daemon& daemon, Outbox::Call call) {
    Node& node = nodes_[call.member];
    const auto pending = std::make_shared<Outbox::Call>(std::move(call));
    const auto settle = [this, &daemon, pending](const QuorumAnswer& answer) {
      const Outbox::OnAnswer on_answer = std::exchange(pending->on_answer, nullptr);
      if (on_answer == nullptr) return;
      After(std::max<Duration>(0s, daemon.frozen_until - now_), [=, this, &daemon] {
        on_answer(Tamper(pending->request, answer), Skewed(daemon.clock_rate));
        Advance(daemon);
      });
    };
    After(kQuorumCallTimeout, [settle] { settle(Error(ErrorKind::kTimedOut, "no answer")); });
    Transmit(daemon, node, [=, this, &daemon, &node] {
      Transmit(daemon, node, std::bind_front(settle, Ask(node, pending->request)));
    });
  }

  // Plants a bug in recovery, by hiding from it the copies that the bug would pass over.
  QuorumAnswer Tamper(const pb::JournalRequest& request, QuorumAnswer answer) {
    if (bug_ == PlantedBug::kNone || !request.has_promise() || !answer.ok()) return answer;
    pb::JournalChronicle& copy = *answer->mutable_state()->mutable_chronicle();
    const auto [seen, is_first] =
        copies_seen_.try_emplace(request.promise().candidate().nonce(), copy);
    if (bug_ == PlantedBug::kRecoveryTakesTheLongestCopy && copy.last() > seen->second.last()) {
      seen->second = copy;
    }
    copy = seen->second;
    return answer;
  }

  void Advance(Daemon& daemon) {
    daemon.contender->Advance(Skewed(daemon.clock_rate));
    for (Outbox::Call& call : std::exchange(daemon.outbox.calls, {})) Send(daemon, std::move(call));
    for (const auto& complete : std::exchange(daemon.outbox.completions, {})) complete();
  }

  void Tick(Daemon& daemon) {
    After(UpTo(100ms), [this, &daemon] { Tick(daemon); });
    if (now_ < daemon.frozen_until) return;
    Contender& contender = *daemon.contender;
    contender.Vouch(Skewed(daemon.clock_rate) + 30s);
    if (Replicator* writer = contender.writer()) {
      Write(daemon, *writer);
    } else if (const auto suspect = contender.Suspect(); suspect && !is_calm_ && Chance(0.1)) {
      contender.NoteGone(*suspect);
    }
    if (Chance(0.03)) Follow(contender.committed());
    Advance(daemon);
  }

  void Write(Daemon& daemon, Replicator& writer) {
    if (daemon.epoch != writer.epoch()) {
      std::optional<Records> log = Read(daemon.contender->committed());
      if (!log) return;
      daemon.epoch = writer.epoch();
      daemon.log = *std::move(log);
    }
    // With no record, it is a read.
    const size_t acknowledged_before = truth_.size();
    const bool is_current =
        daemon.log.size() >= acknowledged_before && daemon.epoch >= newest_epoch_;
    for (uint64_t records = random_() % 3; records > 0; --records) {
      daemon.log.push_back(fmt::format("{}:{}", daemon.epoch, daemon.log.size()));
      Require(writer.Append(daemon.log.back()) == std::ssize(daemon.log), "ids have a gap");
    }
    writer.WhenCommitted(std::ssize(daemon.log),
                         [=, this, &daemon, epoch = daemon.epoch,
                          count = daemon.log.size()](const absl::Status& status) {
                           if (!status.ok()) return;
                           Require(is_current, "a deposed writer committed, or answered a read");
                           Learn(std::span(daemon.log).first(count));
                           newest_epoch_ = std::max(newest_epoch_, epoch);
                           calm_commits_ += is_calm_ ? 1 : 0;
                         });
  }

  // Takes note of records that somebody has been told are committed.
  void Learn(std::span<const std::string> log) {
    const size_t known = std::min(log.size(), truth_.size());
    Require(std::equal(log.begin(), log.begin() + known, truth_.begin()),
            "a committed record changed");
    truth_.insert(truth_.end(), log.begin() + known, log.end());
  }

  std::optional<Records> Read(Position through) {
    for (Node& node : nodes_) {
      pb::JournalRequest request;
      request.mutable_fetch_snapshot();
      QuorumAnswer answer = Ask(node, request);
      if (!answer.ok()) continue;
      Records log(answer->piece().records().begin(), answer->piece().records().end());
      *request.mutable_fetch()->mutable_through() = through.ToProto();
      while (answer.ok() && std::ssize(log) < through.id) {
        request.mutable_fetch()->set_after(std::ssize(log));
        answer = Ask(node, request);
        if (answer.ok()) log.insert(log.end(), answer->records().begin(), answer->records().end());
      }
      if (!answer.ok()) continue;
      Learn(log);
      log.resize(through.id);
      return log;
    }
    return std::nullopt;
  }

  static pb::JournalRequest SnapshotRequest(const Chronicle& chronicle, const Records& log) {
    pb::JournalRequest request;
    pb::JournalSnapshotPiece& piece = *request.mutable_put_snapshot()->mutable_piece();
    *piece.mutable_chronicle() = chronicle.ToProto();
    piece.mutable_records()->Assign(log.begin(), log.end());
    piece.set_is_last(true);
    return request;
  }

  // Reads as a standby does, and sometimes takes a checkpoint. A snapshot is all of its records.
  void Follow(Position committed) {
    const std::optional<Records> log = Read(committed);
    const QuorumAnswer state = Ask(AnyOf(nodes_), {});
    if (!log || !state.ok() || Chance(0.6)) return;
    const Chronicle copy(state->state().chronicle());
    if (!copy.Contains(committed)) return;
    const auto put = SnapshotRequest(copy.Through(copy.PositionOf(committed.id)), *log);
    pb::JournalRequest purge;
    purge.set_purge_before(committed.id);
    for (Node& node : nodes_) {
      Transmit(AnyOf(daemons_), node, [=, this, &node] {
        if (Ask(node, put).ok()) Ask(node, purge).IgnoreError();
      });
    }
  }

  void Disturb() {
    if (is_calm_) return;
    After(UpTo(1s), [this] { Disturb(); });
    Node& node = AnyOf(nodes_);
    Daemon& daemon = AnyOf(daemons_);
    switch (random_() % 9) {
      case 0:
        return node.disk->FailAfter(static_cast<int>(random_() % 8));
      case 1:
        for (Node& each : nodes_) each.disk->FailAfter(static_cast<int>(random_() % 4));
        return;
      case 2:
        if (std::ranges::count(nodes_, true, &Node::is_voter) > MajorityOf(nodes_.size()))
          Wipe(node);
        return;
      case 3:
        return Restart(daemon);
      case 4:
        daemon.frozen_until = now_ + UpTo(6s);
        return;
      case 5:
      case 6:
        return daemon.contender->Usurp(Skewed(daemon.clock_rate) + 1s);
      default:
        for (const Node& each : nodes_) {
          if (Chance(0.5)) cuts_[{&daemon, &each}] = now_ + UpTo(5s);
        }
    }
  }

  std::mt19937_64 random_;
  const PlantedBug bug_;
  double loss_ = 0;
  bool is_calm_ = false;
  MonoTime now_;
  std::deque<Node> nodes_;
  std::deque<Daemon> daemons_;
  std::map<std::pair<const Daemon*, const Node*>, MonoTime> cuts_;
  std::multimap<MonoTime, std::function<void()>> events_;
  std::map<uint64_t, pb::JournalChronicle> copies_seen_;

  Records truth_;
  Epoch newest_epoch_ = 0;
  int calm_commits_ = 0;
};

TEST(QuorumSimulationTest, NothingCommittedIsLostAndAWriterAlwaysReturns) {
  const int64_t seeds = ParseInt(GetEnv("TUSK_QUORUM_SEEDS").value_or("150")).value();
  int64_t records = 0;
  int64_t epochs = 0;
  for (int64_t seed = 0; seed < seeds; ++seed) {
    Simulation simulation(seed, PlantedBug::kNone);
    try {
      simulation.Run();
    } catch (const Violation& violation) {
      FAIL() << "with seed " << seed << ", " << violation.what();
    }
    records += static_cast<int64_t>(simulation.committed());
    epochs += simulation.epochs();
  }
  EXPECT_GT(records, 50 * seeds);
  EXPECT_GT(epochs, 5 * seeds);
  fmt::print("{} seeds committed {} records in {} epochs\n", seeds, records, epochs);
}

TEST(QuorumSimulationTest, ABugInRecoveryIsCaught) {
  for (const PlantedBug bug :
       {PlantedBug::kRecoveryTakesTheFirstCopy, PlantedBug::kRecoveryTakesTheLongestCopy}) {
    std::string violation;
    for (uint64_t seed = 0; seed < 1000 && violation.find("committed") == std::string::npos;
         ++seed) {
      try {
        Simulation(seed, bug).Run();
      } catch (const Violation& caught) {
        violation = caught.what();
      }
    }
    EXPECT_THAT(violation, testing::HasSubstr("committed"));
  }
}

}  // namespace
}  // namespace tusk::journal
