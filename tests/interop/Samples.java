import java.util.EnumSet;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.io.*;

/** Seeded values of every Writable class, made with Hadoop's constructors. */
final class Samples {
  public static final class Texts extends ArrayWritable {
    public Texts() {
      super(Text.class);
    }
  }

  public static final class Grid extends TwoDArrayWritable {
    public Grid() {
      super(IntWritable.class);
    }
  }

  public static final class Either extends GenericWritable {
    @Override
    @SuppressWarnings("unchecked")
    protected Class<? extends Writable>[] getTypes() {
      return new Class[] {Text.class, IntWritable.class};
    }
  }

  private static final double[] SPECIAL_REALS = {
    0.0, -0.0, 1e7, 1e-4, 0.1, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY
  };
  private static final int[] CHARACTERS = {'a', 'b', ' ', '\t', 0, 0xe9, 0x4e2d, 0xffff, 0x1f600};

  private final Random random = new Random(1);

  @SuppressWarnings("deprecation")
  Writable next(String className) {
    return switch (className.replaceAll(".*[.$]", "")) {
      case "NullWritable" -> NullWritable.get();
      case "BooleanWritable" -> new BooleanWritable(random.nextBoolean());
      case "ByteWritable" -> new ByteWritable((byte) number());
      case "ShortWritable" -> new ShortWritable((short) number());
      case "IntWritable" -> new IntWritable((int) number());
      case "VIntWritable" -> new VIntWritable((int) number());
      case "LongWritable" -> new LongWritable(number());
      case "VLongWritable" -> new VLongWritable(number());
      case "FloatWritable" -> new FloatWritable((float) real());
      case "DoubleWritable" -> new DoubleWritable(real());
      case "Text" -> random.nextInt(4) == 0 ? new Text(bytes(size())) : new Text(string());
      case "UTF8" -> new UTF8(string());
      case "BytesWritable" -> new BytesWritable(bytes(size()));
      case "MD5Hash" -> new MD5Hash(bytes(MD5Hash.MD5_LEN));
      case "MapWritable" -> fill(new MapWritable());
      case "SortedMapWritable" -> fill(new SortedMapWritable<Text>());
      case "ObjectWritable" -> object();
      case "ArrayPrimitiveWritable" ->
          new ArrayPrimitiveWritable(
              pick(bytes(size()), random.longs(size()).toArray(), string().toCharArray()));
      case "EnumSetWritable" -> enumSet();
      case "Texts" -> texts();
      case "Grid" -> grid();
      case "Either" -> either();
      default -> throw new IllegalArgumentException("no samples of " + className);
    };
  }

  @SafeVarargs
  private <T> T pick(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  /** Of any width and either sign. */
  private long number() {
    return random.nextLong() >> random.nextInt(Long.SIZE);
  }

  /** Short, since JDK 17 prints needless digits for some others. */
  private double real() {
    if (random.nextInt(4) == 0) return SPECIAL_REALS[random.nextInt(SPECIAL_REALS.length)];
    return random.nextInt(-100_000, 100_000) / 100.0;
  }

  private int size() {
    return random.nextInt(pick(3, 6, 200));
  }

  private byte[] bytes(int size) {
    var bytes = new byte[size];
    random.nextBytes(bytes);
    return bytes;
  }

  private String string() {
    int[] points = random.ints(size(), 0, CHARACTERS.length).map(i -> CHARACTERS[i]).toArray();
    return new String(points, 0, points.length);
  }

  /** DoubleWritable is the one class here that has no predefined id. */
  private Writable fill(Map<? super Text, Writable> map) {
    for (int left = random.nextInt(4); left > 0; left--) {
      String scalar = pick("Boolean", "Bytes", "Float", "Int", "Long", "Null", "VInt", "VLong");
      String other = pick("DoubleWritable", "MD5Hash", "Text", "MapWritable", "SortedMapWritable");
      map.put(new Text(left + string()), next(pick(scalar + "Writable", other)));
    }
    return (Writable) map;
  }

  private ObjectWritable object() {
    return pick(
        new ObjectWritable(boolean.class, random.nextBoolean()),
        new ObjectWritable(char.class, (char) random.nextInt(0xd800)),
        new ObjectWritable(long.class, number()),
        new ObjectWritable(double.class, real()),
        new ObjectWritable(String.class, string()),
        new ObjectWritable(String.class, null),
        new ObjectWritable(TimeUnit.class, pick(TimeUnit.values())),
        new ObjectWritable(Text.class, next("Text")),
        new ObjectWritable(Writable.class, next("IntWritable")));
  }

  /** Never null: Hadoop writes the class of a null set, and then leaves it unread. */
  private EnumSetWritable<TimeUnit> enumSet() {
    var units = EnumSet.noneOf(TimeUnit.class);
    for (int left = random.nextInt(4); left > 0; left--) units.add(pick(TimeUnit.values()));
    return new EnumSetWritable<>(units, TimeUnit.class);
  }

  private Writable[] several(String className) {
    var items = new Writable[random.nextInt(4)];
    for (int i = 0; i < items.length; i++) items[i] = next(className);
    return items;
  }

  private Texts texts() {
    var texts = new Texts();
    texts.set(several("Text"));
    return texts;
  }

  private Grid grid() {
    var rows = new Writable[random.nextInt(4)][];
    for (int i = 0; i < rows.length; i++) rows[i] = several("IntWritable");
    var grid = new Grid();
    grid.set(rows);
    return grid;
  }

  private Either either() {
    var either = new Either();
    either.set(next(pick("Text", "IntWritable")));
    return either;
  }
}
