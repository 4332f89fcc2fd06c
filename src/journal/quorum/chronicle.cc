#include "journal/quorum/chronicle.h"

#include <algorithm>

namespace tusk::journal {

pb::JournalPosition Position::ToProto() const {
  pb::JournalPosition proto;
  proto.set_epoch(epoch);
  proto.set_id(id);
  return proto;
}

Chronicle::Chronicle(const pb::JournalChronicle& proto) : last_(proto.last()) {
  for (const pb::JournalPosition& start : proto.starts()) starts_.push_back(Position::From(start));
}

pb::JournalChronicle Chronicle::ToProto() const {
  pb::JournalChronicle proto;
  for (const Position& start : starts_) *proto.add_starts() = start.ToProto();
  proto.set_last(last_);
  return proto;
}

Position Chronicle::EndAt(size_t index) const {
  return {starts_[index].epoch, index + 1 < starts_.size() ? starts_[index + 1].id : last_};
}

std::optional<Position> Chronicle::EndOf(Epoch epoch) const {
  const auto start = std::ranges::lower_bound(starts_, epoch, {}, &Position::epoch);
  if (start == starts_.end() || start->epoch != epoch) return std::nullopt;
  return EndAt(start - starts_.begin());
}

bool Chronicle::Contains(Position position) const {
  const auto after = std::ranges::upper_bound(starts_, position);
  return after != starts_.begin() && position <= EndAt(after - starts_.begin() - 1);
}

std::optional<Position> Chronicle::Agreement(const Chronicle& other) const {
  for (size_t i = starts_.size(); i-- > 0;) {
    if (const auto theirs = other.EndOf(starts_[i].epoch)) return std::min(EndAt(i), *theirs);
  }
  return std::nullopt;
}

Position Chronicle::PositionOf(TxId id) const {
  const auto after = std::ranges::lower_bound(starts_, id, {}, &Position::id);
  return after == starts_.begin() ? origin() : Position{std::prev(after)->epoch, id};
}

Position Chronicle::StretchAfter(Position position) const {
  const size_t next = std::ranges::upper_bound(starts_, position) - starts_.begin();
  return position < EndAt(next - 1) || next == starts_.size() ? EndAt(next - 1) : EndAt(next);
}

Chronicle Chronicle::Through(Position position) const {
  Chronicle prefix;
  prefix.starts_.assign(starts_.begin(), std::ranges::upper_bound(starts_, position));
  prefix.last_ = position.id;
  return prefix;
}

void Chronicle::Extend(Epoch epoch, int64_t records) {
  if (epoch > end().epoch) starts_.push_back({epoch, last_});
  last_ += records;
}

}  // namespace tusk::journal
