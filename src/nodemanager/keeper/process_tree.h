// Processes as /proc shows them. The keeper links this, so it uses only the standard library.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <set>
#include <vector>

namespace tusk::nodemanager {

// Whether the kernel lists each process's children (CONFIG_PROC_CHILDREN), as the rest needs.
bool CanListChildren();

// A process that starts or ends meanwhile may be missed.
std::vector<pid_t> DescendantsOf(pid_t ancestor);

// Kills and reaps everything below this process, which must be a subreaper, but for the `spared`
// children and what is below them. It signals only its own unreaped children, whose pids cannot
// have passed to anyone else. No other thread may start or reap a child meanwhile.
void KillDescendants(const std::set<pid_t>& spared = {});

// Real memory: anonymous and shared pages, not cached files, which the kernel can take back. 0 for
// a process that has gone.
int64_t ResidentBytes(pid_t process);
// The same, with each page divided among the processes that share it. Much slower.
int64_t ProportionalBytes(pid_t process);

}  // namespace tusk::nodemanager
