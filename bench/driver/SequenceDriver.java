import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Scanner;
import java.util.zip.CRC32;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.SequenceFile.Reader;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/** Takes the commands of sequence_driver.cc, and carries them out with Hadoop's classes. */
public class SequenceDriver {
  static final Configuration CONF = new Configuration();

  static long write(Path path, String codec, long records, int valueBytes, byte[] text)
      throws IOException {
    Writer.Option compression =
        codec.equals("none")
            ? Writer.compression(CompressionType.NONE)
            : Writer.compression(
                CompressionType.BLOCK, new CompressionCodecFactory(CONF).getCodecByName(codec));
    LongWritable key = new LongWritable();
    Text value = new Text();
    try (Writer writer =
        SequenceFile.createWriter(
            CONF,
            Writer.file(path),
            Writer.keyClass(LongWritable.class),
            Writer.valueClass(Text.class),
            compression)) {
      int offset = 0;
      for (long number = 0; number < records; number++, offset += valueBytes) {
        if (offset + valueBytes > text.length) offset = 0;
        key.set(number);
        value.set(text, offset, valueBytes);
        writer.append(key, value);
      }
    }
    return records;
  }

  static long read(Path path, boolean digest) throws IOException {
    LongWritable key = new LongWritable();
    Text value = new Text();
    CRC32 crc = new CRC32();
    long sum = 0;
    try (Reader reader = new Reader(CONF, Reader.file(path))) {
      while (reader.next(key, value)) {
        sum += key.get() + value.getLength() + value.getBytes()[value.getLength() - 1];
        if (digest) crc.update(value.getBytes(), 0, value.getLength());
      }
    }
    return sum + crc.getValue();
  }

  public static void main(String[] args) throws IOException {
    CONF.setInt("io.file.buffer.size", 128 * 1024); // As Tusk's; the default is 4 KB.
    byte[] text = Files.readAllBytes(Paths.get(args[0]));
    for (Scanner in = new Scanner(System.in); in.hasNext(); ) {
      String verb = in.next();
      Path path = new Path(in.next());
      String codec = in.next();
      long records = in.nextLong();
      int valueBytes = in.nextInt();
      System.out.println(
          verb.equals("write")
              ? write(path, codec, records, valueBytes, text)
              : read(path, verb.equals("digest")));
    }
  }
}
