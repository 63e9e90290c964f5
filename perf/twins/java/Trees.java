/** The twin of perf/workloads/trees.c. */
final class Trees {
  private static final int STRETCH_DEPTH = 21, LONG_LIVED_DEPTH = 20;
  private static final int MIN_DEPTH = 4, MAX_DEPTH = 20, DEPTH_STEP = 2;
  private static final int LEAVES_PER_DEPTH = 1 << 24;

  private record Node(Node left, Node right) {}

  // `new Node(make(...), make(...))` would allocate the parent before its children.
  private static Node make(int depth) {
    if (depth == 0) return new Node(null, null);
    Node left = make(depth - 1), right = make(depth - 1);
    return new Node(left, right);
  }

  private static long count(Node tree) {
    return tree.left == null ? 1 : 1 + count(tree.left) + count(tree.right);
  }

  static void run(Load load, Tally tally) {
    int halvings = load.halvings();
    tally.checksum += count(make(STRETCH_DEPTH - halvings));
    Node longLived = make(LONG_LIVED_DEPTH - halvings);
    for (int depth = MIN_DEPTH; depth <= MAX_DEPTH - halvings; depth += DEPTH_STEP) {
      for (int i = 0; i < LEAVES_PER_DEPTH >> halvings >> depth; i++) {
        tally.checksum += count(make(depth));
      }
    }
    tally.checksum += count(longLived);
  }
}
