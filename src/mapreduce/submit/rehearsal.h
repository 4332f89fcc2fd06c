#pragma once

#include <string>
#include <vector>

#include "mapreduce/submit/request.h"
#include "mapreduce/submit/side_files.h"
#include "proto/mapreduce.pb.h"

namespace tusk::mapreduce {

// Runs pieces of a job's code in the submitter. What they write is thrown away. It fails by
// throwing.
class Rehearsal {
 public:
  Rehearsal(const JobRequest& request, const pb::JobPlan& plan, fs::FileSystems& file_systems,
            SideFiles& side_files)
      : request_(request), plan_(plan), file_systems_(file_systems), side_files_(side_files) {}

  // Finds output settings that would fail the job at its end.
  void TryOutput() const;
  // Maps a few records from places evenly spaced over the input. Returns the encoded first key of
  // each partition but the first.
  std::vector<std::string> ChooseBoundaries() const;

 private:
  Context::Facts FactsWith(const Configuration& configuration) const;
  void Sample(int input, const Configuration& configuration, const pb::InputSplit& windows,
              int64_t records_each, std::vector<std::string>& keys) const;

  const JobRequest& request_;
  const pb::JobPlan& plan_;
  fs::FileSystems& file_systems_;
  SideFiles& side_files_;
};

}  // namespace tusk::mapreduce
