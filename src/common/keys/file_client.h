// The file client's keys.
#pragma once

#include <charconv>

#include "common/config/key.h"

namespace tusk::keys {

inline absl::StatusOr<unsigned> ParseUmaskValue(std::string_view text, const KeySpec& spec) {
  ASSIGN_OR_RETURN(const std::string digits, ParseTextValue(text, spec));
  const char* const end = digits.data() + digits.size();
  unsigned mask = 0;
  const auto [stop, error] = std::from_chars(digits.data(), end, mask, 8);
  if (error == std::errc() && stop == end && mask <= 0777) return mask;
  return Error(ErrorKind::kInvalidArgument, "expected an octal mask such as 022");
}

inline const Key<unsigned, ParseUmaskValue> kUmask({
    .name = "fs.permissions.umask-mode",
    .default_value = "022",
    .description = "The permission bits, in octal, that new files and folders on HDFS lack.",
});
inline const ListKey kClientLocalInterfaces({
    .name = "dfs.client.local.interfaces",
    .default_value = "",
    .description = "The local address that a client connects from, and so the node that it counts "
                   "as near. The first in the list is used.",
});
inline const BoolKey kClientUsesHostnames({
    .name = "dfs.client.use.datanode.hostname",
    .default_value = "false",
    .description = "Whether clients reach DataNodes by name, and not by numeric address.",
});
inline const TimeKey kTransferTimeout({
    .name = "dfs.client.socket-timeout",
    .default_value = "60s",
    .description = "How long either end of a block transfer waits for a silent peer.",
    .min = 1,
});
inline const SizeKey kWritePacketSize({
    .name = "dfs.client-write-packet-size",
    .default_value = "512k",
    .description = "The most data in one packet of a block being written.",
    .min = 512,
    .max = 8 << 20,
});
inline const IntKey kBlockWriteRetries({
    .name = "dfs.client.block.write.retries",
    .default_value = "3",
    .description = "How many more pipelines a writer tries for a block after the first fails to "
                   "open.",
});
inline const IntKey kBlockReadRetries({
    .name = "dfs.client.max.block.acquire.failures",
    .default_value = "3",
    .description = "How many times a reader asks for a block's locations again after every "
                   "replica has failed.",
    .max = 100,
});
inline const TimeKey kBlockReadRetryPause({
    .name = "dfs.client.retry.window.base",
    .default_value = "1s",
    .description = "A reader's second retry of a block waits this long, and each later one that "
                   "much longer.",
});
inline const TimeKey kNameNodeRetryWindow({
    .name = "dfs.client.namenode.retry.window",
    .default_value = "60s",
    .description = "How long a client keeps trying a NameNode that answered before and has gone.",
});
inline const IntKey kSafeDeleteLimit({
    .name = "hadoop.shell.safely.delete.limit.num.files",
    .default_value = "100",
    .description = "`tusk fs -rm -safely` asks before it deletes more files than this.",
});

}  // namespace tusk::keys
