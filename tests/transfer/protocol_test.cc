#include "transfer/protocol.h"

#include <sys/socket.h>

#include <array>

#include "tests/support/testing.h"

namespace tusk::transfer {
namespace {

using test::FailsWith;
using test::Must;

const ChunkChecksum kCrc32c(pb::CHECKSUM_CRC32C, 512);

std::string SumsOf(const ChunkChecksum& checksum, std::string_view data) {
  std::string sums(checksum.SumBytes(std::ssize(data)), '\0');
  checksum.Compute(data, sums.data());
  return sums;
}

TEST(ChunkChecksumTest, GivesTheStandardCheckValuesInBigEndianOrder) {
  EXPECT_EQ(SumsOf(kCrc32c, "123456789"), "\xe3\x06\x92\x83");
  EXPECT_EQ(SumsOf({pb::CHECKSUM_CRC32, 9}, "123456789123456789"),
            "\xcb\xf4\x39\x26\xcb\xf4\x39\x26");
}

TEST(ChunkChecksumTest, FindsTheChunkOfAnyFlippedByte) {
  std::string data = test::SeededBytes(5 * 512 + 100, 1);
  const std::string sums = SumsOf(kCrc32c, data);
  EXPECT_EQ(kCrc32c.VerifiedPrefix(data, sums.data()), data.size());
  for (size_t i = 0; i < data.size(); ++i) {
    data[i] ^= 1;
    ASSERT_EQ(kCrc32c.VerifiedPrefix(data, sums.data()), i / 512 * 512);
    data[i] ^= 1;
  }
}

TEST(ChunkChecksumTest, RefusesAnAbsurdChunkSize) {
  for (const int64_t size : {int64_t{0}, 2 * kMiB}) {
    EXPECT_THAT(ChunkChecksum::FromSpec(ChunkChecksum(pb::CHECKSUM_CRC32C, size).ToSpec()),
                FailsWith(ErrorKind::kInvalidArgument, "dfs.bytes-per-checksum"));
  }
}

// Reads one packet from a connection that carried `bytes` and then closed.
absl::StatusOr<Packet> Parse(std::string_view bytes, PacketBuffer& buffer) {
  std::array<int, 2> ends{};
  TUSK_CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  Must(Socket(UniqueFd(ends[0]), {}).Write({bytes}));
  Socket socket(UniqueFd(ends[1]), {.host = "peer"});
  return ReadPacket(socket, kCrc32c, buffer);
}

TEST(PacketTest, HasHadoopsLayout) {
  const std::string_view expected(
      "\0\0\0\x0b\0\x19"
      "\x09\0\x02\0\0\0\0\0\0"
      "\x11\x07\0\0\0\0\0\0\0"
      "\x18\0"
      "\x25\x03\0\0\0",
      31);
  EXPECT_EQ(EncodePacketHead({.offset = 512, .seqno = 7}, 4, 3), expected);
}

TEST(PacketTest, SurvivesTheWire) {
  const std::string data = test::SeededBytes(1000, 2);
  const std::string sums = SumsOf(kCrc32c, data);
  const std::string head = EncodePacketHead({.offset = 1024, .seqno = 3, .sync = true}, 8, 1000);
  PacketBuffer buffer;
  EXPECT_THAT(Must(Parse(head + sums + data, buffer)),
              testing::FieldsAre(1024, 3, false, true, sums, data));
}

TEST(PacketTest, IsRefusedWhenItsSizesAreWrong) {
  PacketBuffer buffer;
  for (const std::string& head : {
           EncodePacketHead({}, 4, 1000),
           EncodePacketHead({}, kCrc32c.SumBytes(kGiB), kGiB),
           EncodePacketHead({}, 1, -1),
           EncodePacketHead({.offset = -512}, 4, 1),
           EncodePacketHead({.last = true}, 4, 1),
           std::string(31, '\0'),
       }) {
    EXPECT_THAT(Parse(head, buffer), FailsWith(ErrorKind::kCorrupt, "malformed packet"));
  }
  EXPECT_THAT(Parse(EncodePacketHead({}, 4, 100) + "short", buffer),
              FailsWith(ErrorKind::kEndOfFile, "peer"));
}

}  // namespace
}  // namespace tusk::transfer
