// A job's types: their encoded order, and the Writables that they stand for.
#include <random>

#include "examples/text_pair.h"
#include "mapreduce/formats/sequence_file.h"
#include "mapreduce/task/coder.h"
#include "tests/support/testing.h"

namespace tusk::mapreduce {
namespace {

std::string AwkwardText(std::mt19937& random) {
  std::string text(random() % 3 == 0 ? 130 : 0, 'a');
  for (size_t left = random() % 4; left > 0; --left) text += "\0\1a\xff"[random() % 4];
  return text;
}

int Sign(auto order) { return order < 0 ? -1 : static_cast<int>(order > 0); }

TEST(JobTypesTest, EncodedTuplesOrderAsTheirValuesAndComeBackWhole) {
  using Tuple = std::tuple<std::string, bool, std::optional<std::string>, int16_t, float>;
  std::mt19937 random(1);
  const auto make = [&] {
    return Tuple(AwkwardText(random), random() % 2,
                 random() % 2 == 0 ? std::optional(AwkwardText(random)) : std::nullopt,
                 static_cast<int>(random() % 5) * 200 - 400,
                 (static_cast<int>(random() % 9) - 4) / 3.0F);
  };
  Coder<Tuple> coder;
  for (int i = 0; i < 20'000; ++i) {
    const Tuple a = make();
    const Tuple b = make();
    const std::string encoded(coder.Encode(a));
    ASSERT_EQ(Sign(encoded.compare(coder.Encode(b))), Sign(a <=> b));
    ASSERT_EQ(Tuple(coder.Decode(encoded)), a);
    std::string writable;
    Type<Tuple>::AppendWritable(a, writable);
    ASSERT_EQ(Tuple(WritableReader<Tuple>("Any").Read(writable)), a);
  }
}

TEST(JobTypesTest, APairOfTextsAgreesWithItsRawComparatorAndWithATuple) {
  using Tuple = std::tuple<std::string, std::string>;
  std::mt19937 random(2);
  for (int i = 0; i < 5000; ++i) {
    const std::array texts = {AwkwardText(random), AwkwardText(random), AwkwardText(random),
                              AwkwardText(random)};
    const TextPair a{{texts[0]}, {texts[1]}};
    const TextPair b{{texts[2]}, {texts[3]}};
    ASSERT_EQ(Sign(TextPair::CompareRaw(io::Serialize(a), io::Serialize(b))), Sign(a <=> b));
    std::string writable;
    Type<Tuple>::AppendWritable({texts[0], texts[1]}, writable);
    ASSERT_EQ(writable, io::Serialize(a));
    ASSERT_EQ(Type<Tuple>::Hash({texts[0], texts[1]}), a.Hash());
  }
}

TEST(JobTypesTest, ANumberIsNeverReadAsANarrowerOne) {
  EXPECT_THROW(WritableReader<int32_t>{io::VLongWritable::kClassName}, Failure);
  EXPECT_THROW(WritableReader<float>{io::DoubleWritable::kClassName}, Failure);
  EXPECT_THROW(WritableReader<int32_t>(io::IntWritable::kClassName).Read("12345"), Failure);
}

}  // namespace
}  // namespace tusk::mapreduce
