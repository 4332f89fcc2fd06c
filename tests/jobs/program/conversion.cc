// A table of (name, number, optional score), sorted from any format into any other.
#include "common/text.h"
#include "mapreduce/formats/avro.h"
#include "mapreduce/formats/columnar.h"
#include "mapreduce/formats/sequence_file.h"
#include "mapreduce/job.h"
#include "tests/jobs/program/commands.h"

namespace {

using NameAndNumber = std::tuple<std::string, int64_t>;
using Score = std::optional<double>;

template <typename Format>
struct Table : tusk::Job<NameAndNumber, Score> {
  using Output = Format;
  static tusk::Settings Defaults() {
    return {{"tusk.output.columns", "name,number,score"},
            {"mapreduce.job.output.key.class", "NameAndNumber"},
            {"mapreduce.job.output.value.class", "Score"}};
  }

  void Map(std::string_view line, auto& out) {
    const std::vector<std::string_view> fields = tusk::Split(line, '\t');
    out.Emit({fields.at(0), std::stoll(std::string(fields.at(1)))},
             fields.at(2).empty() ? Score() : std::stod(std::string(fields[2])));
  }
};

using ToText = Table<tusk::TextOutput>;

struct FromSequence : ToText {
  using Input = tusk::SequenceInput<NameAndNumber, Score>;
  void Map(const auto& key, Score score, auto& out) { out.Emit(key, score); }
};

template <typename Format>
struct FromRows : ToText {
  using Input = Format;
  void Map(const auto& row, auto& out) {
    out.Emit({row.template Get<std::string_view>("name"), row.template Get<int64_t>("number")},
             row.IsNull("score") ? Score() : row.template Get<double>("score"));
  }
};

struct CopyAvro : tusk::Job<tusk::Null, tusk::Encoded> {
  using Input = tusk::AvroInput;
  using Output = tusk::AvroOutput;
  static constexpr int kReduces = 0;
  void Map(const tusk::AvroRecord& record, auto& out) { out.Emit({}, record.encoded()); }
};

// Reads narrower classes as wider types, and writes Hadoop's own.
struct Widen : tusk::Job<int64_t, std::string> {
  using Input = tusk::SequenceInput<int64_t, std::string>;
  using Output = tusk::SequenceOutput;
  void Map(int64_t key, std::string_view value, auto& out) { out.Emit(key, value); }
};

template <typename J, typename Mapper = J>
void Convert(tusk::Driver& driver) {
  tusk::Submission<J>(driver)
      .template Input<Mapper>(driver.args()[1])
      .Output(driver.args()[2])
      .Run();
}

}  // namespace

void RunConversion(tusk::Driver& driver) {
  const std::map<std::string, tusk::DriverFunction> conversions = {
      {"to-text", Convert<ToText>},
      {"to-sequence", Convert<Table<tusk::SequenceOutput>>},
      {"to-avro", Convert<Table<tusk::AvroOutput>>},
      {"to-parquet", Convert<Table<tusk::ParquetOutput>>},
      {"to-orc", Convert<Table<tusk::OrcOutput>>},
      {"from-parquet", Convert<ToText, FromRows<tusk::ColumnarInput>>},
      {"from-orc", Convert<ToText, FromRows<tusk::ColumnarInput>>},
      {"from-sequence", Convert<ToText, FromSequence>},
      {"from-avro", Convert<ToText, FromRows<tusk::AvroInput>>},
      {"copy-avro", Convert<CopyAvro>},
      {"widen", Convert<Widen>}};
  conversions.at(driver.Arguments("CONVERSION IN OUT", 3, 3)[0])(driver);
}
