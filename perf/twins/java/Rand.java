/** The workloads' random numbers: one linear congruential sequence, the same in every language. */
final class Rand {
  private long x;

  Rand(long seed) {
    x = seed;
  }

  int below(int bound) {
    x = x * 6364136223846793005L + 1442695040888963407L;
    return (int) (x >>> 33) % bound;
  }
}
