#include <absl/strings/escaping.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "io/writable/containers.h"
#include "tests/support/testing.h"

namespace tusk::io {
namespace {

using test::FailsWith;
using test::Must;

template <Writable T>
std::string HexOf(const T& value) {
  return absl::BytesToHexString(Serialize(value));
}

template <Writable T>
std::string TextOf(const T& value) {
  std::string text;
  value.AppendText(text);
  return text;
}

// The text of a copy that was made from the value's bytes.
template <Writable T>
std::string TextAfterRoundTrip(const T& value) {
  const std::string bytes = Serialize(value);
  const T copy = Must(Deserialize<T>(bytes));
  EXPECT_EQ(Serialize(copy), bytes);
  return TextOf(copy);
}

template <Writable T, typename V>
void CheckBytesAndOrder(const V& a, const V& b) {
  const std::string left = Serialize(T{a});
  const std::string right = Serialize(T{b});
  RC_ASSERT(Must(Deserialize<T>(left)).value == a);
  RC_ASSERT(!Deserialize<T>(left.substr(0, left.size() - 1)).ok());
  const int order = Must(WritableNamed(T::kClassName))->compare(left, right);
  RC_ASSERT((order < 0) == (a < b));
  RC_ASSERT((order > 0) == (a > b));
}

RC_GTEST_PROP(WritableTest, NumbersRoundTripAndCompareRaw, (int64_t a, int64_t b)) {
  CheckBytesAndOrder<BooleanWritable, bool>(a % 2 == 0, b % 2 == 0);
  CheckBytesAndOrder<ByteWritable, int8_t>(a, b);
  CheckBytesAndOrder<ShortWritable, int16_t>(a, b);
  CheckBytesAndOrder<IntWritable, int32_t>(a, b);
  CheckBytesAndOrder<VIntWritable, int32_t>(a, b);
  CheckBytesAndOrder<LongWritable>(a, b);
  CheckBytesAndOrder<VLongWritable>(a, b);
  CheckBytesAndOrder<FloatWritable>(static_cast<float>(a) / 7, static_cast<float>(b) / 7);
  CheckBytesAndOrder<DoubleWritable>(static_cast<double>(a) / 7, static_cast<double>(b) / 7);
}

RC_GTEST_PROP(WritableTest, BytesRoundTripAndCompareRaw,
              (const std::string& a, const std::string& b)) {
  CheckBytesAndOrder<Text>(a, b);
  CheckBytesAndOrder<Text>(a, a + b);
  CheckBytesAndOrder<BytesWritable>(a, b);
  CheckBytesAndOrder<Utf8>(a, b);
}

TEST(WritableTest, NumbersHaveHadoopsBytesAndText) {
  EXPECT_EQ(HexOf(VIntWritable{-112}), "90");
  EXPECT_EQ(HexOf(VIntWritable{-113}), "8770");
  EXPECT_EQ(HexOf(VIntWritable{163}), "8fa3");
  EXPECT_EQ(HexOf(VLongWritable{INT64_MIN}), "807fffffffffffffff");
  EXPECT_EQ(TextOf(FloatWritable{0.1F}), "0.1");
  EXPECT_EQ(TextOf(FloatWritable{1e7F}), "1.0E7");
  EXPECT_EQ(TextOf(DoubleWritable{std::numeric_limits<double>::denorm_min()}), "4.9E-324");
  EXPECT_TRUE(FloatWritable{-0.0F} < FloatWritable{0.0F});
  EXPECT_TRUE(FloatWritable{INFINITY} < FloatWritable{-NAN});
  EXPECT_THAT(Deserialize<VIntWritable>(Serialize(VLongWritable{1LL << 40})),
              FailsWith(ErrorKind::kCorrupt, "too large"));
}

TEST(WritableTest, TextCountsInBytesAndReplacesWhatIsNotUtf8) {
  const Text text{"A\u00df\u6771\U00010400"};
  EXPECT_EQ(text.Find("\u6771"), 3);
  EXPECT_EQ(text.Find("A", 1), -1);
  EXPECT_EQ(text.CodePointAt(6), 0x10400);
  EXPECT_EQ(text.CodePointAt(2), -1);
  EXPECT_EQ(text.CodePoints(), U"A\u00df\u6771\U00010400");
  EXPECT_EQ(TextOf(text), text.value);
  EXPECT_EQ(TextOf(Text{"x\xe6\x9dy\xff"}), "x\ufffdy\ufffd");
}

TEST(WritableTest, ArraysSetsAndUnionsRoundTrip) {
  EXPECT_THAT(TextAfterRoundTrip(ArrayWritable<Text>{{{"a"}, {"b"}}}),
              testing::EndsWith("[a, b]]"));
  EXPECT_EQ(TextAfterRoundTrip(ArrayPrimitiveWritable{"short", 2, "\x01\x01\xff\xff"}),
            "[257, -1]");
  TwoDArrayWritable<IntWritable> table;
  table.rows = {{{1}, {2}}, {}, {IntWritable{3}}};
  EXPECT_EQ(TextAfterRoundTrip(table), "[[1, 2], [], [3]]");
  EXPECT_EQ(TextAfterRoundTrip(GenericWritable<Text, IntWritable>{IntWritable{7}}),
            "GW[class=org.apache.hadoop.io.IntWritable,value=7]");
  EXPECT_EQ(TextAfterRoundTrip(EnumSetWritable{"a.Day", std::vector<Utf8>{{"MON"}, {"TUE"}}}),
            "[MON, TUE]");
  EXPECT_EQ(TextAfterRoundTrip(ObjectWritable{.declared_class = "java.lang.String"}),
            "OW[class=class java.lang.String,value=null]");
  EXPECT_EQ(TextAfterRoundTrip(ObjectWritable{.declared_class = "int",
                                              .instance = AnyWritable::Of(IntWritable{7})}),
            "OW[class=int,value=7]");
}

TEST(WritableTest, MapsReplaceEntriesAndNameUnusualClasses) {
  MapWritable map;
  SortedMapWritable sorted;
  for (const auto& [key, value] : {std::pair("b", 1.0), {"a", 2.0}, {"b", 3.0}}) {
    ASSERT_OK(map.Put(AnyWritable::Of(Text{key}), AnyWritable::Of(DoubleWritable{value})));
    ASSERT_OK(sorted.Put(AnyWritable::Of(Text{key}), AnyWritable::Of(DoubleWritable{value})));
  }
  EXPECT_EQ(TextAfterRoundTrip(map), "{b=3.0, a=2.0}");
  EXPECT_EQ(map.Find(AnyWritable::Of(Text{"a"}))->bytes, Serialize(DoubleWritable{2}));
  EXPECT_EQ(TextOf(Must(Deserialize<MapWritable>(Serialize(sorted)))), "{a=2.0, b=3.0}");
  EXPECT_THAT(sorted.Put(AnyWritable::Of(IntWritable{}), AnyWritable::Of(NullWritable{})),
              FailsWith(ErrorKind::kInvalidArgument, "one class"));
}

TEST(WritableTest, RefusesHugeCountsAndEndlessNesting) {
  EXPECT_THAT(Deserialize<ArrayWritable<Text>>("\x7f\xff\xff\xff"),
              FailsWith(ErrorKind::kCorrupt, "more items"));
  std::string nested;
  for (int i = 0; i < 100'000; ++i) nested += absl::HexStringToBytes("000000000187");
  EXPECT_THAT(Deserialize<MapWritable>(nested), FailsWith(ErrorKind::kCorrupt, "too deeply"));
}

struct TextPair {
  static constexpr std::string_view kClassName = "com.example.TextPair";
  Text first;
  Text second;

  void Read(DataInput& in) {
    first.Read(in);
    second.Read(in);
  }
  void Write(std::string& out) const {
    first.Write(out);
    second.Write(out);
  }
  uint32_t Hash() const { return first.Hash() * 163 + second.Hash(); }
  void AppendText(std::string& out) const {
    out.append(first.value).append("/").append(second.value);
  }
  std::strong_ordering operator<=>(const TextPair&) const = default;
};

struct BytewiseTextPair : TextPair {
  static int CompareRaw(std::string_view a, std::string_view b) { return a.compare(b); }
};

TEST(WritableTest, UsersRegisterTypesAndComparators) {
  EXPECT_THAT(WritableNamed("com.example.Other"), FailsWith(ErrorKind::kUnsupported, "Register"));
  RegisterWritable(DescribeWritable<TextPair>());
  const TextPair pair{{"aa"}, {"z"}};
  const AnyWritable any = AnyWritable::Of(pair);
  std::string text;
  any.AppendText(text);
  EXPECT_EQ(text, "aa/z");
  EXPECT_EQ(any.Hash(), pair.Hash());
  const std::string other = Serialize(TextPair{{"b"}, {"a"}});
  EXPECT_LT(any.type->compare(any.bytes, other), 0);
  RegisterWritable(DescribeWritable<BytewiseTextPair>());
  EXPECT_GT(Must(WritableNamed(TextPair::kClassName))->compare(any.bytes, other), 0);
}

}  // namespace
}  // namespace tusk::io
