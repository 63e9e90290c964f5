import java.util.ArrayList;
import java.util.concurrent.CompletableFuture;
import java.util.function.ObjIntConsumer;

/** What one thread did, or several together. */
final class Tally {
  long checksum;
  final Latency latency = new Latency();

  /** Calls `body` on `count` new threads, numbered from 0, and adds what they did. */
  void addThreads(int count, ObjIntConsumer<Tally> body) {
    var threads = new ArrayList<CompletableFuture<Tally>>();
    for (int i = 0; i < count; i++) {
      int number = i;
      threads.add(
          CompletableFuture.supplyAsync(
              () -> {
                var own = new Tally();
                body.accept(own, number);
                return own;
              },
              task -> new Thread(task).start()));
    }
    for (var thread : threads) {
      checksum += thread.join().checksum;
      latency.merge(thread.join().latency);
    }
  }
}
