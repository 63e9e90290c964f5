/** The twin of perf/workloads/frames.c. */
final class Frames {
  private static final int COUNT = 1200, PER_SECOND = 120, PANEL_DEPTH = 9, TEXT_BYTES = 32;
  private static final int SCENE_PANELS = 1000, DROPPED = 10, REPLACED = 2, WALKED = 20;
  private static final int PER_BITMAP = 10, KEPT_BITMAPS = 16, STRIDES = 256, STRIDE_BYTES = 4096;

  private record View(View left, View right, byte[] text, long id) {}

  private final Rand rand = new Rand(1);
  private final View[] scene;
  private final byte[][] bitmaps = new byte[KEPT_BITMAPS][];
  private final int depth, strides;
  private final Load rest; // what is left of the scale once the panels have been halved

  private Frames(Load load) {
    int halvings = load.halvings();
    if (Math.scalb(load.scale(), halvings) > 1) halvings--;
    rest = new Load(Math.scalb(load.scale(), halvings), load.ratePerSecond());
    depth = PANEL_DEPTH - halvings;
    strides = load.scaled(STRIDES);
    scene = new View[rest.scaled(SCENE_PANELS)];
    for (int k = 0; k < scene.length; k++) scene[k] = panel(depth, k + 1);
  }

  private static View panel(int depth, long id) {
    View left = depth == 0 ? null : panel(depth - 1, 2 * id);
    View right = depth == 0 ? null : panel(depth - 1, 2 * id + 1);
    var text = new byte[TEXT_BYTES];
    text[0] = (byte) id;
    return new View(left, right, text, id);
  }

  private static long walk(View view) {
    long sum = view.id + Byte.toUnsignedInt(view.text[0]);
    return view.left == null ? sum : sum + walk(view.left) + walk(view.right);
  }

  private static byte pixel(int serial, int stride) {
    return (byte) (1 + (serial + stride) % 255);
  }

  private void paintBitmap(int serial) {
    var bitmap = new byte[strides * STRIDE_BYTES];
    bitmaps[serial % KEPT_BITMAPS] = bitmap;
    for (int i = 0; i < strides; i++) bitmap[i * STRIDE_BYTES] = pixel(serial, i);
  }

  private void checkBitmaps() {
    for (int serial = COUNT / PER_BITMAP - KEPT_BITMAPS; serial < COUNT / PER_BITMAP; serial++) {
      for (int i = 0; i < strides; i++) {
        if (bitmaps[serial % KEPT_BITMAPS][i * STRIDE_BYTES] == pixel(serial, i)) continue;
        throw new IllegalStateException("bitmap " + serial + " lost a byte");
      }
    }
  }

  private long draw(int frame) {
    long sum = 0;
    for (int i = rest.scaled(DROPPED); i > 0; i--) sum += walk(panel(depth, frame));
    for (int i = rest.scaled(REPLACED); i > 0; i--) {
      scene[rand.below(scene.length)] = panel(depth, frame);
    }
    for (int i = rest.scaled(WALKED); i > 0; i--) sum += walk(scene[rand.below(scene.length)]);
    if (frame % PER_BITMAP == 0) paintBitmap(frame / PER_BITMAP);
    return sum;
  }

  static void run(Load load, Tally tally) {
    var app = new Frames(load);
    long firstDueNs = System.nanoTime();
    for (int frame = 0; frame < COUNT; frame++) {
      long dueNs =
          load.isPaced() ? firstDueNs + frame * Latency.NS_PER_S / PER_SECOND : System.nanoTime();
      Latency.sleepUntil(dueNs);
      tally.checksum += app.draw(frame);
      if (tally.latency.lap(dueNs) - dueNs > Latency.NS_PER_S / PER_SECOND) tally.latency.late++;
    }
    app.checkBitmaps();
  }
}
