import java.util.Arrays;

/** The twin of perf/workloads/server.c. */
final class Server {
  private static final int THREADS = 4, RECORDS = 400_000, LOCKS = 1024;
  private static final int MIN_PAYLOAD_BYTES = 128, PAYLOAD_SIZES = 257, LINE_BYTES = 64;
  private static final int REQUESTS = 200_000, RATE_PER_SECOND = 38_000, READS = 96, UPDATES = 32;

  // Time for the threads to start, so that their first requests are not late by that.
  private static final long HEAD_START_NS = 10 * Latency.NS_PER_MS;

  private static final class Account {
    byte[] payload;
    long key, version, balance;
  }

  private final Account[] table;
  private final Object[] locks = new Object[LOCKS];

  private Server(Load load) {
    Arrays.setAll(locks, i -> new Object());
    table = new Account[load.scaled(RECORDS)];
    for (int key = 0; key < table.length; key++) update(key, 0);
  }

  static int ratePerSecond(Load load) {
    return load.ratePerSecond() == Load.USUAL_RATE
        ? load.scaled(RATE_PER_SECOND)
        : load.ratePerSecond();
  }

  // Returns the new version.
  private long update(int key, int amount) {
    var payload = new byte[MIN_PAYLOAD_BYTES + key % PAYLOAD_SIZES];
    var fresh = new Account();
    fresh.payload = payload;
    fresh.key = key;
    synchronized (locks[key % LOCKS]) {
      Account old = table[key];
      if (old != null) {
        fresh.version = old.version + 1;
        fresh.balance = old.balance + amount;
      }
      Arrays.fill(payload, (byte) (key + fresh.version));
      table[key] = fresh;
    }
    return fresh.version;
  }

  private byte[] lookUp(int key, Tally tally) {
    var line = new byte[LINE_BYTES];
    synchronized (locks[key % LOCKS]) {
      Account found = table[key];
      System.arraycopy(found.payload, found.payload.length - LINE_BYTES, line, 0, LINE_BYTES);
      line[0] -= (byte) found.version;
      tally.checksum += found.key;
    }
    return line;
  }

  private void answer(int request, Rand rand, Tally tally) {
    var reply = new byte[READS][];
    for (int i = 0; i < READS; i++) reply[i] = lookUp(rand.below(table.length), tally);
    for (int i = 0; i < UPDATES; i++) tally.checksum += update(rand.below(table.length), request);
    for (byte[] line : reply) tally.checksum += Byte.toUnsignedInt(line[0]);
  }

  private void serve(Load load, long firstDueNs, int number, Tally tally) {
    var rand = new Rand(number + 1);
    int requests = load.scaled(REQUESTS), rate = ratePerSecond(load);
    for (int request = number; request < requests; request += THREADS) {
      long dueNs = firstDueNs + (load.isPaced() ? request * Latency.NS_PER_S / rate : 0);
      Latency.sleepUntil(dueNs);
      answer(request, rand, tally);
      tally.latency.lap(dueNs);
    }
  }

  static void run(Load load, Tally tally) {
    var server = new Server(load);
    long firstDueNs = System.nanoTime() + (load.isPaced() ? HEAD_START_NS : 0);
    tally.addThreads(THREADS, (own, number) -> server.serve(load, firstDueNs, number, own));
    for (Account account : server.table) tally.checksum += account.balance * (account.key + 1);
  }
}
