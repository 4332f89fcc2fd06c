#include "mapreduce/streaming/key_fields.h"

#include <random>

#include "mapreduce/api/failure.h"
#include "tests/support/testing.h"

namespace tusk::streaming {
namespace {

std::string SortKey(std::string_view options, std::string_view key) {
  std::string bytes;
  KeyFields(options, ":").AppendSortKey(key, bytes);
  return bytes;
}

TEST(KeyFieldsTest, NumbersOrderByValue) {
  std::mt19937 random(1);
  const auto number = [&] {
    return fmt::format("{:0{}.{}f}", (static_cast<int>(random() % 4001) - 2000) / 16.0,
                       random() % 8, random() % 5);
  };
  for (int i = 0; i < 3000; ++i) {
    const std::string a = number();
    const std::string b = number();
    ASSERT_EQ(SortKey("-n", a) <=> SortKey("-n", b), std::stod(a) <=> std::stod(b))
        << a << " " << b;
    ASSERT_EQ(SortKey("-k2nr", ":" + a) <=> SortKey("-k2nr", ":" + b),
              std::stod(b) <=> std::stod(a));
  }
  EXPECT_LT(SortKey("-n", std::string(254, '9')), SortKey("-n", std::string(255, '1')));
  EXPECT_EQ(SortKey("-n", "text"), SortKey("-n", "-0.0"));
}

TEST(KeyFieldsTest, RangesSelectAsSortDoes) {
  EXPECT_EQ(SortKey("-k2.2,3.1", "a:bcd:ef:g"), SortKey("-k1", "cd:e"));
  EXPECT_EQ(SortKey("-k 2,2", "a:bcd:ef"), SortKey("-k1", "bcd"));
  EXPECT_EQ(SortKey("-k2,9", "a:b:c"), SortKey("-k1", "b:c"));
  EXPECT_LT(SortKey("-k3,3", "z:z"), SortKey("-k3,3", "a:a:a"));
  EXPECT_LT(SortKey("-r -k1,1 -k2,2n", "b:10"), SortKey("-r -k1,1 -k2,2n", "a:1"));
  EXPECT_LT(SortKey("-r -k1,1 -k2,2n", "a:9"), SortKey("-r -k1,1 -k2,2n", "a:10"));
  EXPECT_THROW(KeyFields("-k0", ":"), Failure);
  EXPECT_THROW(KeyFields("-k1,1 -f", ":"), Failure);
}

TEST(KeyFieldsTest, HashesAsJavaDoes) {
  EXPECT_EQ(KeyFields("-k2,2", ":").Hash("x:a\xff:y"), 97 * 31 - 1);
  EXPECT_EQ(KeyFields("", ":").Hash("hello"), 99162322);
  EXPECT_EQ(KeyFields("", ":").Hash("\xF0\x9F\x98\x80"), 0xD83D * 31 + 0xDE00);
}

}  // namespace
}  // namespace tusk::streaming
