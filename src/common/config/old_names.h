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
    {"key.value.separator.in.input.line",
     "mapreduce.input.keyvaluelinerecordreader.key.value.separator"},
    {"map.output.key.field.separator", "mapreduce.map.output.key.field.separator"},
    {"mapred.cache.archives", "mapreduce.job.cache.archives"},
    {"mapred.cache.files", "mapreduce.job.cache.files"},
    {"mapred.compress.map.output", "mapreduce.map.output.compress"},
    {"mapred.input.dir.recursive", "mapreduce.input.fileinputformat.input.dir.recursive"},
    {"mapred.job.map.memory.mb", "mapreduce.map.memory.mb"},
    {"mapred.job.name", "mapreduce.job.name"},
    {"mapred.job.queue.name", "mapreduce.job.queuename"},
    {"mapred.job.reduce.memory.mb", "mapreduce.reduce.memory.mb"},
    {"mapred.line.input.format.linespermap", "mapreduce.input.lineinputformat.linespermap"},
    {"mapred.map.max.attempts", "mapreduce.map.maxattempts"},
    {"mapred.map.output.compression.codec", "mapreduce.map.output.compress.codec"},
    {"mapred.map.tasks", "mapreduce.job.maps"},
    {"mapred.map.tasks.speculative.execution", "mapreduce.map.speculative"},
    {"mapred.max.map.failures.percent", "mapreduce.map.failures.maxpercent"},
    {"mapred.max.reduce.failures.percent", "mapreduce.reduce.failures.maxpercent"},
    {"mapred.max.split.size", "mapreduce.input.fileinputformat.split.maxsize"},
    {"mapred.min.split.size", "mapreduce.input.fileinputformat.split.minsize"},
    {"mapred.output.compress", "mapreduce.output.fileoutputformat.compress"},
    {"mapred.output.compression.codec", "mapreduce.output.fileoutputformat.compress.codec"},
    {"mapred.output.compression.type", "mapreduce.output.fileoutputformat.compress.type"},
    {"mapred.output.key.comparator.class", "mapreduce.job.output.key.comparator.class"},
    {"mapred.reduce.max.attempts", "mapreduce.reduce.maxattempts"},
    {"mapred.reduce.slowstart.completed.maps", "mapreduce.job.reduce.slowstart.completedmaps"},
    {"mapred.reduce.tasks", "mapreduce.job.reduces"},
    {"mapred.reduce.tasks.speculative.execution", "mapreduce.reduce.speculative"},
    {"mapred.task.timeout", "mapreduce.task.timeout"},
    {"mapred.text.key.comparator.options", "mapreduce.partition.keycomparator.options"},
    {"mapred.text.key.partitioner.options", "mapreduce.partition.keypartitioner.options"},
    {"mapred.textoutputformat.separator", "mapreduce.output.textoutputformat.separator"},
    {"slave.host.name", "dfs.datanode.hostname"},
};

inline std::string CurrentKeyName(std::string_view name) {
  const RenamedKey* renamed = std::ranges::find(kRenamedKeys, name, &RenamedKey::old_name);
  return std::string(renamed == std::end(kRenamedKeys) ? name : renamed->name);
}

}  // namespace tusk
