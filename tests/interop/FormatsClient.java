import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import org.apache.avro.Schema;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Carries out one request of formats_client.cc with Hadoop's and Avro's classes. It also has the
 * verb "samples CLASS COUNT", which prints values of that class.
 */
@SuppressWarnings({"deprecation", "rawtypes", "unchecked"})
final class FormatsClient {
  private static final HexFormat HEX = HexFormat.of();
  private static final Configuration CONF = new Configuration();
  private static final CompressionCodecFactory CODECS = new CompressionCodecFactory(CONF);

  private final String[] args;
  private final Path path;
  private final FileSystem fs = FileSystem.getLocal(CONF);
  private final List<byte[][]> rows = new ArrayList<>();

  private FormatsClient(String[] args) throws IOException {
    this.args = args;
    path = new Path(args[0]);
    for (String line : new String(System.in.readAllBytes(), UTF_8).lines().toList()) {
      rows.add(Arrays.stream(line.split("\t", -1)).map(HEX::parseHex).toArray(byte[][]::new));
    }
  }

  static void run(String[] words) throws Exception {
    var client = new FormatsClient(Arrays.copyOfRange(words, 1, words.length));
    switch (words[0]) {
      case "write-stream" -> client.writeStream();
      case "read-stream" -> client.readStream();
      case "write-sequence" -> client.writeSequence();
      case "read-sequence" -> client.readSequence();
      case "sync" -> client.sync();
      case "write-map" -> client.writeMap();
      case "look-up" -> client.lookUp();
      case "write-avro" -> client.writeAvro();
      case "read-avro" -> client.readAvro();
      case "samples" -> client.samples();
      case "describe" -> client.describe();
      case "compare" -> client.compare();
      default -> throw new IllegalArgumentException("no such verb: " + words[0]);
    }
  }

  /** A field is bytes, a Writable to serialize, or anything else as its text. */
  private static void print(Object... fields) throws IOException {
    var line = new StringJoiner("\t");
    for (Object field : fields) {
      if (field instanceof Writable value) field = bytesOf(value);
      line.add(HEX.formatHex(field instanceof byte[] raw ? raw : field.toString().getBytes(UTF_8)));
    }
    System.out.println(line);
  }

  private static byte[] bytesOf(Writable value) throws IOException {
    var out = new DataOutputBuffer();
    value.write(out);
    return Arrays.copyOf(out.getData(), out.getLength());
  }

  private static <T extends Writable> T make(Class<?> type) {
    if (type == NullWritable.class) return (T) NullWritable.get();
    return (T) ReflectionUtils.newInstance(type, CONF);
  }

  private static <T extends Writable> T parse(Class<?> type, byte[] bytes) throws IOException {
    T value = make(type);
    var in = new DataInputStream(new ByteArrayInputStream(bytes));
    value.readFields(in);
    if (in.available() > 0) throw new IOException("bytes are left over after a " + type);
    return value;
  }

  private Class classAt(int index) throws ClassNotFoundException {
    return Class.forName(args[index]);
  }

  private CompressionCodec codec() {
    return args[3].equals("NONE") ? null : CODECS.getCodecByClassName(args[4]);
  }

  private SequenceFile.Writer.Option compression() {
    return SequenceFile.Writer.compression(CompressionType.valueOf(args[3]), codec());
  }

  private void writeStream() throws IOException {
    try (var out = CODECS.getCodec(path).createOutputStream(fs.create(path))) {
      for (byte[][] row : rows) out.write(row[0]);
    }
  }

  private void readStream() throws IOException {
    try (var in = CODECS.getCodec(path).createInputStream(fs.open(path))) {
      print(in.readAllBytes());
    }
  }

  private void writeSequence() throws Exception {
    var metadata = new SequenceFile.Metadata();
    for (int i = 5; i < args.length; i += 2) metadata.set(new Text(args[i]), new Text(args[i + 1]));
    Class keys = classAt(1);
    Class values = classAt(2);
    try (var writer =
        SequenceFile.createWriter(
            CONF,
            SequenceFile.Writer.file(path),
            SequenceFile.Writer.keyClass(keys),
            SequenceFile.Writer.valueClass(values),
            SequenceFile.Writer.metadata(metadata),
            compression())) {
      for (byte[][] row : rows) {
        Writable key = parse(keys, row[0]);
        writer.append(key, parse(values, row[1]));
      }
    }
  }

  private void readSequence() throws IOException {
    try (var reader = new SequenceFile.Reader(CONF, SequenceFile.Reader.file(path))) {
      var header = new ArrayList<Object>();
      header.add(reader.getKeyClassName());
      header.add(reader.getValueClassName());
      header.add(reader.getCompressionType());
      header.add(reader.isCompressed() ? reader.getCompressionCodec().getClass().getName() : "-");
      for (var pair : reader.getMetadata().getMetadata().entrySet()) {
        header.addAll(List.of(pair.getKey().toString(), pair.getValue().toString()));
      }
      print(header.toArray());
      Writable key = make(reader.getKeyClass());
      Writable value = make(reader.getValueClass());
      while (reader.next(key, value)) print(key, value);
    }
  }

  private void sync() throws IOException {
    for (byte[][] row : rows) {
      try (var reader = new SequenceFile.Reader(CONF, SequenceFile.Reader.file(path))) {
        reader.sync(Long.parseLong(new String(row[0], UTF_8)));
        long position = reader.getPosition();
        Writable key = make(reader.getKeyClass());
        print(position, reader.next(key) ? key : "");
      }
    }
  }

  private void writeMap() throws Exception {
    var conf = new Configuration(CONF);
    conf.setInt("io.seqfile.compress.blocksize", 10_000);
    conf.setInt("io.mapfile.bloom.size", 500);
    conf.setFloat("io.mapfile.bloom.error.rate", 0.05f);
    Class keys = classAt(1);
    Class values = classAt(2);
    var type = CompressionType.valueOf(args[3]);
    SequenceFile.Writer.Option[] options = {
      MapFile.Writer.keyClass(keys), MapFile.Writer.valueClass(values), compression()
    };
    try (MapFile.Writer writer =
        switch (args[5]) {
          case "SetFile" -> new SetFile.Writer(conf, fs, args[0], keys, type);
          case "ArrayFile" -> new ArrayFile.Writer(conf, fs, args[0], values, type, null);
          case "BloomMapFile" -> new BloomMapFile.Writer(conf, path, options);
          default -> new MapFile.Writer(conf, path, options);
        }) {
      for (byte[][] row : rows) {
        WritableComparable key = parse(keys, row[0]);
        Writable value = parse(values, row[1]);
        if (writer instanceof SetFile.Writer set) {
          set.append(key);
        } else if (writer instanceof ArrayFile.Writer array) {
          array.append(value);
        } else {
          writer.append(key, value);
        }
      }
    }
  }

  private void lookUp() throws IOException {
    try (MapFile.Reader reader =
        switch (args[1]) {
          case "SetFile" -> new SetFile.Reader(fs, args[0], CONF);
          case "ArrayFile" -> new ArrayFile.Reader(fs, args[0], CONF);
          case "BloomMapFile" -> new BloomMapFile.Reader(path, CONF);
          default -> new MapFile.Reader(path, CONF);
        }) {
      for (byte[][] row : rows) {
        Object found = find(reader, new String(row[0], UTF_8), parse(reader.getKeyClass(), row[1]));
        print(found == null ? "absent" : "found", found == null ? "" : found);
      }
    }
  }

  private static Object find(MapFile.Reader reader, String method, WritableComparable key)
      throws IOException {
    Writable value = make(reader.getValueClass());
    if (method.equals("probably")) {
      return ((BloomMapFile.Reader) reader).probablyHasKey(key) ? "" : null;
    }
    if (!method.equals("get")) return reader.getClosest(key, value, method.equals("before"));
    if (reader instanceof SetFile.Reader set) return set.get(key) == null ? null : "";
    if (reader instanceof ArrayFile.Reader array) {
      return array.get(((LongWritable) key).get(), value);
    }
    return reader.get(key, value);
  }

  private void writeAvro() throws IOException {
    Schema schema = new Schema.Parser().parse(args[2]);
    var decoder = new GenericDatumReader<Object>(schema);
    try (var writer = new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
      writer.setCodec(CodecFactory.fromString(args[1])).create(schema, new File(args[0]));
      for (byte[][] row : rows) {
        writer.append(decoder.read(null, DecoderFactory.get().binaryDecoder(row[0], null)));
      }
    }
  }

  private void readAvro() throws IOException {
    try (var reader = new DataFileReader<Object>(new File(args[0]), new GenericDatumReader<>())) {
      print(reader.getMetaString("avro.codec"));
      var encoder = new GenericDatumWriter<Object>(reader.getSchema());
      for (Object record : reader) {
        var out = new ByteArrayOutputStream();
        encoder.write(record, EncoderFactory.get().directBinaryEncoder(out, null));
        print(out.toByteArray());
      }
    }
  }

  private void samples() throws IOException {
    var samples = new Samples();
    for (int left = Integer.parseInt(args[1]); left > 0; left--) print(samples.next(args[0]));
  }

  private void describe() throws Exception {
    for (byte[][] row : rows) {
      Writable value = parse(classAt(0), row[0]);
      print(value, value.hashCode(), value.toString());
    }
  }

  private void compare() throws Exception {
    WritableComparator comparator = WritableComparator.get(classAt(0));
    for (byte[][] row : rows) {
      print(Integer.signum(comparator.compare(row[0], 0, row[0].length, row[1], 0, row[1].length)));
    }
  }
}
