import java.util.concurrent.locks.LockSupport;

/** How long a thread's units of work took, in art_histogram's buckets. Adding allocates nothing. */
final class Latency {
  static final long NS_PER_MS = 1_000_000, NS_PER_S = 1_000_000_000;
  private static final int STEP_BITS = 6, STEPS = 1 << STEP_BITS;

  private final long[] buckets = new long[(Long.SIZE - STEP_BITS) * STEPS];
  private long count, maxNs, totalNs, over1Ms;
  long late;

  static void sleepUntil(long dueNs) {
    for (long leftNs; (leftNs = dueNs - System.nanoTime()) > 0; ) LockSupport.parkNanos(leftNs);
  }

  /** Ends a unit that began at `startNs`, and returns the start of the next. */
  long lap(long startNs) {
    long endNs = System.nanoTime(), ns = endNs - startNs;
    int shift = Math.max(0, Long.SIZE - 1 - STEP_BITS - Long.numberOfLeadingZeros(ns));
    buckets[shift * STEPS + (int) (ns >> shift)]++;
    count++;
    totalNs += ns;
    maxNs = Math.max(maxNs, ns);
    if (ns > NS_PER_MS) over1Ms++;
    return endNs;
  }

  void merge(Latency other) {
    for (int i = 0; i < buckets.length; i++) buckets[i] += other.buckets[i];
    count += other.count;
    totalNs += other.totalNs;
    maxNs = Math.max(maxNs, other.maxNs);
    over1Ms += other.over1Ms;
    late += other.late;
  }

  /** Of units that were all due at the start, so that the longest took as long as all together. */
  double sustainedPerSecond() {
    return (double) count * NS_PER_S / maxNs;
  }

  private long percentileNs(int perMille) {
    long rank = (count * perMille + 999) / 1000;
    if (rank >= count) return maxNs;
    int bucket = 0;
    for (long seen = buckets[0]; seen < rank; ) seen += buckets[++bucket];
    int shift = Math.max(0, bucket / STEPS - 1);
    return Math.min(((long) (bucket - shift * STEPS) << shift) + (1L << shift) / 2, maxNs);
  }

  String toJson() {
    return String.format(
        "{\"count\": %s, \"p50\": %s, \"p99\": %s, \"p999\": %s, \"max\": %s, \"total\": %s,"
            + " \"over_1ms\": %s, \"late\": %s}",
        count,
        percentileNs(500) / 1e3,
        percentileNs(990) / 1e3,
        percentileNs(999) / 1e3,
        maxNs / 1e3,
        totalNs / 1e3,
        over1Ms,
        late);
  }
}
