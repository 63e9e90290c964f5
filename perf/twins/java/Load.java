/** How hard a workload is driven. docs/workloads.md defines what a scale does to each. */
record Load(double scale, int ratePerSecond) {
  static final double MIN_SCALE = 0.001;
  static final int USUAL_RATE = 0, UNPACED = -1;

  static double parseScale(String text) {
    String[] parts = text.split("/", 2);
    double scale = Double.parseDouble(parts[0]);
    if (parts.length > 1) scale /= Double.parseDouble(parts[1]);
    if (!(scale >= MIN_SCALE && scale <= 1)) throw new IllegalArgumentException();
    return scale;
  }

  static int parseRate(String text) {
    if (text.equals("max")) return UNPACED;
    int rate = Integer.parseInt(text);
    if (rate < 1) throw new IllegalArgumentException();
    return rate;
  }

  boolean isPaced() {
    return ratePerSecond != UNPACED;
  }

  int scaled(int count) {
    return (int) Math.max(1, Math.round(count * scale));
  }

  /** How often a size must be halved to fit the scale. */
  int halvings() {
    return -Math.getExponent(scale);
  }
}
