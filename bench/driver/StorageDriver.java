import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Collections;
import java.util.Scanner;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.HdfsConfiguration;

/** Takes the commands of storage_driver.cc, and carries them out through Hadoop's client. */
public class StorageDriver {
  static long act(String verb, FileSystem fs, Path path, long bytes, byte[] buffer)
      throws IOException {
    switch (verb) {
      case "write":
        try (OutputStream out = fs.create(path, false)) {
          for (long left = bytes; left > 0; left -= buffer.length) {
            out.write(buffer, 0, (int) Math.min(left, buffer.length));
          }
        }
        return bytes;
      case "read":
      case "digest":
        CRC32 crc = new CRC32();
        long length = 0;
        try (InputStream in = fs.open(path)) {
          for (int got; (got = in.read(buffer)) >= 0; length += got) {
            if (verb.equals("digest")) crc.update(buffer, 0, got);
          }
        }
        return verb.equals("digest") ? crc.getValue() : length;
      case "stat":
        return fs.getFileStatus(path).getLen();
      default:
        return (verb.equals("mkdir") ? fs.mkdirs(path) : fs.delete(path, true)) ? 1 : 0;
    }
  }

  public static void main(String[] args) throws Exception {
    FileSystem fs = FileSystem.get(new HdfsConfiguration());
    byte[] pattern = new byte[1 << 20];
    for (int i = 0; i < pattern.length; i++) pattern[i] = (byte) (i % 251);

    for (Scanner in = new Scanner(System.in); in.hasNext(); ) {
      String verb = in.next();
      String path = in.next();
      long count = in.nextLong();
      long bytes = in.nextLong();
      int width = in.nextInt();
      AtomicLong next = new AtomicLong();
      Callable<Long> work =
          () -> {
            byte[] buffer = pattern.clone();
            long sum = 0;
            for (long i; (i = next.getAndIncrement()) < count; ) {
              sum += act(verb, fs, new Path(path + "/" + i), bytes, buffer);
            }
            return sum;
          };
      ExecutorService threads = Executors.newFixedThreadPool(width);
      long total = 0;
      try {
        for (Future<Long> sum : threads.invokeAll(Collections.nCopies(width, work))) {
          total += sum.get();
        }
      } finally {
        threads.shutdown();
      }
      System.out.println(total);
    }
  }
}
