#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace tusk {

struct RenamedKey {
  std::string_view old_name;
  std::string_view name;
};

// Names that Hadoop has deprecated and still reads.
inline constexpr RenamedKey kRenamedKeys[] = {
    {"dfs.block.size", "dfs.blocksize"},
    {"dfs.data.dir", "dfs.datanode.data.dir"},
    {"dfs.datanode.max.xcievers", "dfs.datanode.max.transfer.threads"},
    {"dfs.name.dir", "dfs.namenode.name.dir"},
    {"dfs.permissions.supergroup", "dfs.permissions.superusergroup"},
    {"dfs.safemode.threshold.pct", "dfs.namenode.safemode.threshold-pct"},
    {"dfs.socket.timeout", "dfs.client.socket-timeout"},
    {"dfs.umaskmode", "fs.permissions.umask-mode"},
    {"dfs.write.packet.size", "dfs.client-write-packet-size"},
    {"fs.checkpoint.period", "dfs.namenode.checkpoint.period"},
    {"fs.default.name", "fs.defaultFS"},
    {"heartbeat.recheck.interval", "dfs.namenode.heartbeat.recheck-interval"},
    {"io.sort.factor", "mapreduce.task.io.sort.factor"},
    {"io.sort.mb", "mapreduce.task.io.sort.mb"},
    {"mapred.compress.map.output", "mapreduce.map.output.compress"},
    {"mapred.input.dir.recursive", "mapreduce.input.fileinputformat.input.dir.recursive"},
    {"mapred.job.map.memory.mb", "mapreduce.map.memory.mb"},
    {"mapred.job.queue.name", "mapreduce.job.queuename"},
    {"mapred.job.reduce.memory.mb", "mapreduce.reduce.memory.mb"},
    {"mapred.map.max.attempts", "mapreduce.map.maxattempts"},
    {"mapred.map.output.compression.codec", "mapreduce.map.output.compress.codec"},
    {"mapred.max.split.size", "mapreduce.input.fileinputformat.split.maxsize"},
    {"mapred.min.split.size", "mapreduce.input.fileinputformat.split.minsize"},
    {"mapred.output.compress", "mapreduce.output.fileoutputformat.compress"},
    {"mapred.output.compression.codec", "mapreduce.output.fileoutputformat.compress.codec"},
    {"mapred.reduce.max.attempts", "mapreduce.reduce.maxattempts"},
    {"mapred.reduce.tasks", "mapreduce.job.reduces"},
    {"mapred.textoutputformat.separator", "mapreduce.output.textoutputformat.separator"},
    {"slave.host.name", "dfs.datanode.hostname"},
};

inline std::string CurrentKeyName(std::string_view name) {
  const RenamedKey* renamed = std::ranges::find(kRenamedKeys, name, &RenamedKey::old_name);
  return std::string(renamed == std::end(kRenamedKeys) ? name : renamed->name);
}

}  // namespace tusk
