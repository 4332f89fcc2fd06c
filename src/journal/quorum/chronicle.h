#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "journal/journal.h"
#include "proto/journal.pb.h"

namespace tusk::journal {

// A point in a log: in `epoch`, after the record `id`. An epoch has one writer, so two copies that
// both contain a position are the same up to it.
struct Position {
  static Position From(const pb::JournalPosition& proto) { return {proto.epoch(), proto.id()}; }
  pb::JournalPosition ToProto() const;

  Epoch epoch = 0;
  TxId id = 0;

  friend auto operator<=>(const Position&, const Position&) = default;
};

// Which epoch wrote which records of one copy of a log. An epoch may have written none.
class Chronicle {
 public:
  Chronicle() = default;
  explicit Chronicle(Position origin) : starts_{origin}, last_(origin.id) {}
  explicit Chronicle(const pb::JournalChronicle& proto);
  pb::JournalChronicle ToProto() const;

  bool empty() const { return starts_.empty(); }
  Position origin() const { return empty() ? Position() : starts_.front(); }
  // Of two copies, the one with the greater end has all that the other has committed.
  Position end() const { return {empty() ? 0 : starts_.back().epoch, last_}; }

  bool Contains(Position position) const;
  // The last position of `epoch`, if this copy has any.
  std::optional<Position> EndOf(Epoch epoch) const;
  // The last position that both contain.
  std::optional<Position> Agreement(const Chronicle& other) const;

  // These take what the copy contains.
  // The first position after the record `id`.
  Position PositionOf(TxId id) const;
  // The end of the next epoch that goes beyond `position`, or else the end.
  Position StretchAfter(Position position) const;
  Chronicle Through(Position position) const;

  // Adds records, in the last epoch or a later one.
  void Extend(Epoch epoch, int64_t records);

 private:
  Position EndAt(size_t index) const;

  std::vector<Position> starts_;
  TxId last_ = 0;
};

}  // namespace tusk::journal
