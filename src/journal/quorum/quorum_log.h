#pragma once

#include <memory>
#include <string>

#include "journal/quorum/quorum_client.h"

namespace tusk::journal {

// A log on a quorum of JournalNodes, which several daemons have open. All may read it and write its
// snapshots. BecomeWriter stands for election, and is kStandby, with the reason, unless that is won
// within a heartbeat. Destroying the writer resigns.
class QuorumLog : public Log {
 public:
  // `self` is where this daemon listens for as long as it lives.
  static std::unique_ptr<QuorumLog> Open(const QuorumAddress& quorum, std::string owner,
                                         const Address& self);

  // A writer must call it every few seconds, or it resigns. If one ends without having called it,
  // this daemon stays out of the next election.
  virtual void Vouch() = 0;
  // For a moment, BecomeWriter deposes a writer that is alive.
  virtual void Usurp() = 0;
  // Stays out of elections until the next BecomeWriter.
  virtual void Withdraw() = 0;
};

}  // namespace tusk::journal
