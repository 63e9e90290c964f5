// Holds `artgc heap` to VisualVM's reader. For each DUMP given, DUMP.list is what --list printed.
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import org.graalvm.visualvm.lib.jfluid.heap.*;

public class Agree {
  static final Map<String, String> ROOT_KINDS =
      Map.of(
          GCRoot.JNI_LOCAL, "scope",
          GCRoot.JNI_GLOBAL, "handle",
          GCRoot.MONITOR_USED, "pin",
          GCRoot.JAVA_FRAME, "stack",
          GCRoot.NATIVE_STACK, "callback",
          GCRoot.THREAD_BLOCK, "parked",
          GCRoot.UNKNOWN, "finalizer",
          GCRoot.STICKY_CLASS, "cycle");

  // VisualVM's dominators take minutes on a longer list.
  static final int MOST_OBJECTS_RETAINED = 5000;

  static long facts;

  // Each fact with how often artgc states it, less how often VisualVM does.
  final Map<String, Integer> balance = new HashMap<>();
  final Heap heap;
  final boolean isSmall;
  // Its arrays have a longer header, and it knows neither soft references nor ephemerons.
  final boolean sizesCompare;

  Agree(String path) throws Exception {
    heap = HeapFactory.createHeap(new File(path));
    isSmall = heap.getSummary().getTotalLiveInstances() <= MOST_OBJECTS_RETAINED;
    sizesCompare = isSmall && heap.getAllClasses().stream().noneMatch(
        c -> c.getInstancesCount() > 0 && (c.isArray() || c.getSuperClass().getSuperClass() != null));
  }

  void state(int side, Object... words) {
    balance.merge(Arrays.toString(words), side, Integer::sum);
    if (side > 0) facts++;
  }

  // Java spells a slash as a dot, and artgc escapes what is not printable.
  static String plain(String name) {
    return name.matches("(?s).*(\\\\x|\\p{Cntrl}).*") ? "?" : name.replace('/', '.');
  }

  void readListing(Path listing) throws Exception {
    Map<String, Integer> counts = new HashMap<>();
    for (String line : Files.readAllLines(listing)) {
      String[] word = line.split("\t", -1);
      if (word[0].equals("root")) {
        state(1, "root", word[1], word[2]);
        if (!word[3].isEmpty()) state(1, "name", word[1], word[3]);
      } else if (word[0].equals("object")) {
        state(1, "object", word[1], plain(word[2]));
        if (sizesCompare) state(1, "sizes", word[1], word[3], word[4]);
        counts.merge(plain(word[2]), 1, Integer::sum);
      } else {
        state(1, "slot", word[1], word[2], word[3]);
      }
    }
    counts.forEach((name, count) -> state(1, "count", name, count));
  }

  static String address(Instance object) {
    return "0x" + Long.toHexString(object.getInstanceId());
  }

  static boolean isPart(Instance object) {
    return object.getInstanceId() >> 48 != 0;
  }

  static String typeOf(JavaClass c) {
    if (c.getName().equals("byte[]")) return "bytes";
    return plain(c.getName().replaceFirst("\\[]$", "").replaceFirst("^'(.*)'$", "$1"));
  }

  void readElements(Instance holder, String field, Instance array) {
    if (!(array instanceof ObjectArrayInstance objects)) return;
    int index = 0;
    for (Instance element : objects.getValues()) {
      if (element != null) state(-1, "slot", address(holder), field + "[" + index + "]", address(element));
      index++;
    }
  }

  void readObject(Instance object) {
    state(-1, "object", address(object), typeOf(object.getJavaClass()));
    long retained = isSmall ? object.getRetainedSize() : 0;
    if (sizesCompare) state(-1, "sizes", address(object), object.getSize(), retained);
    readElements(object, "", object);
    for (FieldValue value : object.getFieldValues()) {
      if (!(value instanceof ObjectFieldValue slot) || slot.getInstance() == null) continue;
      String field = value.getField().getName();
      if (field.equals("referent") && typeOf(object.getJavaClass()).equals("ephemeron")) field = "key";
      if (isPart(slot.getInstance())) {
        readElements(object, field.replace("[]", ""), slot.getInstance());
      } else {
        state(-1, "slot", address(object), field, address(slot.getInstance()));
      }
    }
  }

  void readHeap() {
    for (GCRoot root : heap.getGCRoots())
      state(-1, "root", address(root.getInstance()), ROOT_KINDS.get(root.getKind()));
    for (FieldValue value : heap.getJavaClassByName("artheap.Roots").getStaticFieldValues()) {
      if (value instanceof ObjectFieldValue root && root.getInstance() != null)
        state(-1, "name", address(root.getInstance()), value.getField().getName());
    }
    Map<String, Integer> counts = new HashMap<>();
    for (JavaClass c : heap.getAllClasses()) {
      int count = c.getInstancesCount();
      for (Instance object : c.getInstances()) {
        if (isPart(object)) count--;
        else readObject(object);
      }
      if (count != 0) counts.merge(typeOf(c), count, Integer::sum);
    }
    counts.forEach((name, count) -> state(-1, "count", name, count));
  }

  public static void main(String[] paths) throws Exception {
    int failed = 0, withSizes = 0;
    for (String path : paths) {
      Agree dump = new Agree(path);
      dump.readListing(Path.of(path + ".list"));
      dump.readHeap();
      dump.balance.values().removeIf(difference -> difference == 0);
      dump.balance.entrySet().stream().limit(10).forEach(fact -> System.out.println(
          path + ": only " + (fact.getValue() > 0 ? "artgc" : "VisualVM") + " has " + fact.getKey()));
      if (!dump.balance.isEmpty()) failed++;
      if (dump.sizesCompare) withSizes++;
    }
    System.out.printf("%d dumps, %d with retained sizes, %d facts; %d disagree%n", paths.length,
        withSizes, facts, failed);
    System.exit(failed == 0 && withSizes > 0 ? 0 : 1);
  }
}
