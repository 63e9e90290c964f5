import java.util.Arrays;

/** The twin of perf/workloads/buffer.c. */
final class Buffer {
  private static final int WINDOW = 200_000, MESSAGES = 4_000_000, MESSAGE_BYTES = 1024;

  // Returns the last byte of the message that it replaces.
  private static int push(byte[][] window, int i) {
    var message = new byte[MESSAGE_BYTES];
    Arrays.fill(message, (byte) i);
    int slot = i % window.length;
    byte[] oldest = window[slot];
    window[slot] = message;
    return oldest == null ? 0 : Byte.toUnsignedInt(oldest[MESSAGE_BYTES - 1]);
  }

  static void run(Load load, Tally tally) {
    var window = new byte[load.scaled(WINDOW)][];
    long lapNs = System.nanoTime();
    for (int i = 0, messages = load.scaled(MESSAGES); i < messages; i++) {
      tally.checksum += push(window, i);
      lapNs = tally.latency.lap(lapNs);
    }
  }
}
