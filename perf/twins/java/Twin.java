import java.io.IOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * twin-java: `artgc run` for the JVM's collectors, which the JVM's own options choose and limit. It
 * always prints JSON, and leaves the checksum for `artgc compare` to judge.
 */
final class Twin {
  private static final Map<String, BiConsumer<Load, Tally>> WORKLOADS =
      Map.of(
          "trees", Trees::run,
          "buffer", Buffer::run,
          "cache", Cache::run,
          "frames", Frames::run,
          "server", Server::run);
  private static final String USAGE =
      "Usage: java [JVM OPTION...] -jar twin-java.jar trees|buffer|cache|frames|server\n"
          + "       [--threads N] [--scale X] [--rate N|max] [--json]";
  private static final int STATUS_USAGE = 2, MAX_THREADS = 256;

  // Enough for the optimising compiler to have seen every hot method.
  private static final int WARM_UP_RUNS = 3;
  private static final double WARM_UP_SHARE = 0.01;

  private record Request(String workload, int threads, Load load) {}

  private static Request parse(List<String> arguments) {
    String workload = "";
    int threads = 1, rate = Load.USUAL_RATE;
    double scale = 1;
    for (var rest = arguments.iterator(); rest.hasNext(); ) {
      String word = rest.next();
      switch (word) {
        case "--json" -> {}
        case "--threads" -> threads = Integer.parseInt(rest.next());
        case "--scale" -> scale = Load.parseScale(rest.next());
        case "--rate" -> rate = Load.parseRate(rest.next());
        default -> workload += word;
      }
    }
    if (!WORKLOADS.containsKey(workload) || threads < 1 || threads > MAX_THREADS) {
      throw new IllegalArgumentException();
    }
    return new Request(workload, threads, new Load(scale, rate));
  }

  private static Tally run(Request request, Load load) {
    var workload = WORKLOADS.get(request.workload());
    var total = new Tally();
    total.addThreads(request.threads(), (tally, number) -> workload.accept(load, tally));
    return total;
  }

  // Loading classes and compiling them are the JVM's start-up, and no collector's doing.
  private static void warmUp(Request request) {
    double scale = Math.max(Load.MIN_SCALE, request.load().scale() * WARM_UP_SHARE);
    for (int i = 0; i < WARM_UP_RUNS; i++) run(request, new Load(scale, Load.UNPACED));
    System.gc();
  }

  private static long peakResidentBytes() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith("VmHWM:"))
        .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }

  private static String collector() {
    var names =
        ManagementFactory.getGarbageCollectorMXBeans().stream()
            .map(GarbageCollectorMXBean::getName)
            .toList();
    return "JDK " + System.getProperty("java.version") + " (" + String.join(", ", names) + ")";
  }

  private static String rateField(Request request, Latency latency) {
    if (!request.workload().equals("server")) return "";
    return request.load().isPaced()
        ? ", \"rate_per_s\": " + Server.ratePerSecond(request.load())
        : ", \"sustained_per_s\": " + latency.sustainedPerSecond();
  }

  private static void measure(Request request) throws IOException {
    var system =
        ManagementFactory.getPlatformMXBean(com.sun.management.OperatingSystemMXBean.class);
    warmUp(request);
    long startCpuNs = system.getProcessCpuTime(), startNs = System.nanoTime();
    Tally total = run(request, request.load());
    long wallNs = System.nanoTime() - startNs, cpuNs = system.getProcessCpuTime() - startCpuNs;

    System.out.printf(
        "{\"workload\": \"%s\", \"collector\": \"%s\", \"threads\": %s, \"checksum\": \"%s\","
            + " \"wall_s\": %s, \"cpu_s\": %s, \"limit_bytes\": %s, \"peak_rss_bytes\": %s,"
            + " \"latency_us\": %s, \"scale\": %s%s}%n",
        request.workload(),
        collector(),
        request.threads(),
        Long.toUnsignedString(total.checksum),
        wallNs / 1e9,
        cpuNs / 1e9,
        Runtime.getRuntime().maxMemory(),
        peakResidentBytes(),
        total.latency.toJson(),
        request.load().scale(),
        rateField(request, total.latency));
  }

  public static void main(String[] arguments) throws IOException {
    if (List.of(arguments).contains("--help")) {
      System.out.println(USAGE);
      return;
    }
    Request request;
    try {
      request = parse(List.of(arguments));
    } catch (IllegalArgumentException | java.util.NoSuchElementException wrong) {
      System.err.println(USAGE);
      System.exit(STATUS_USAGE);
      return;
    }
    measure(request);
  }
}
