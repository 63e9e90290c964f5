/** The twin of perf/workloads/cache.c. */
final class Cache {
  private static final int BUCKETS = 1 << 19, KEYS = 1_000_000;
  private static final int BATCHES = 200_000, LOOKUPS_PER_BATCH = 100, LOOKUPS_PER_UPDATE = 5;
  private static final int REQUEST_BYTES = 64, MIN_VALUE_BYTES = 16, VALUE_SIZES = 241;

  private static final class Entry {
    final Entry next;
    final long key;
    byte[] value;

    Entry(Entry next, long key) {
      this.next = next;
      this.key = key;
    }
  }

  private final Rand rand = new Rand(1);
  private final Entry[] table;
  private final int keys;
  private byte[] request; // a root, although nothing reads it

  private Cache(Load load) {
    table = new Entry[BUCKETS >> load.halvings()];
    keys = load.scaled(KEYS);
    for (int key = 0; key < keys; key++) insert(key);
  }

  private byte[] newValue(int firstByte) {
    var value = new byte[MIN_VALUE_BYTES + rand.below(VALUE_SIZES)];
    value[0] = (byte) firstByte;
    return value;
  }

  private void insert(int key) {
    int bucket = key & (table.length - 1);
    table[bucket] = new Entry(table[bucket], key);
    table[bucket].value = newValue(key);
  }

  private long lookUpBatch(int first) {
    long sum = 0;
    for (int i = first; i < first + LOOKUPS_PER_BATCH; i++) {
      int key = rand.below(rand.below(keys) + 1);
      request = new byte[REQUEST_BYTES];
      Entry entry = table[key & (table.length - 1)];
      while (entry.key != key) entry = entry.next;
      sum += entry.value.length + Byte.toUnsignedInt(entry.value[0]);
      if (i % LOOKUPS_PER_UPDATE == 0) entry.value = newValue(i);
    }
    return sum;
  }

  static void run(Load load, Tally tally) {
    var cache = new Cache(load);
    long lapNs = System.nanoTime();
    for (int batch = 0, batches = load.scaled(BATCHES); batch < batches; batch++) {
      tally.checksum += cache.lookUpBatch(batch * LOOKUPS_PER_BATCH);
      lapNs = tally.latency.lap(lapNs);
    }
  }
}
