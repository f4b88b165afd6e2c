package dev.agentcli.process.sweep;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.agentcli.process.os.Deadline;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/** The process table of Linux, read from /proc. */
public final class ProcTable implements ProcessTable {
  static final long UNLIMITED = Long.MAX_VALUE;

  private static final Pattern LOCKS = Pattern.compile("Max file locks +(\\w+) +(\\w+)");
  private static final Duration SEARCH_LIMIT = Duration.ofSeconds(5);
  private static final long NANOS_PER_TICK = 10_000_000;

  private final SharedScan<List<Entry>> scan = new SharedScan<>(ProcTable::scan);
  private final List<Long> ownLimits = limits("self");

  /** The JVM's own hard limit on file locks, or 0 if it cannot be read. */
  public long inheritedLimit() {
    return ownLimits.isEmpty() ? 0 : ownLimits.get(1);
  }

  public static boolean isLive(long pid) {
    return entry(pid).isPresent();
  }

  @Override
  public String name() {
    return "proc";
  }

  @Override
  public List<Entry> list() throws IOException {
    return pids().mapToObj(ProcTable::entry).flatMap(Optional::stream).toList();
  }

  @Override
  public List<Entry> search() throws IOException {
    return scan.get();
  }

  /**
   * A process that keeps forking and exiting is never where a listing says it is. So every id
   * handed out since the listing began is tried too, until the search has caught up.
   */
  private static List<Entry> scan() throws IOException {
    long done = lastPid();
    List<Entry> found = new ArrayList<>();
    pids().forEach(pid -> examine(pid).ifPresent(found::add));
    Deadline deadline = Deadline.after(SEARCH_LIMIT);
    for (long last = lastPid(); last != done; last = lastPid()) {
      if (deadline.hasPassed()) {
        throw new IOException("processes start faster than they can be examined");
      }
      long from = done;
      long to = last;
      // When the ids have wrapped around, a listing is shorter than the way to the highest id.
      LongStream ids =
          to > from
              ? LongStream.rangeClosed(from + 1, to)
              : pids().filter(id -> id > from || id <= to);
      ids.forEach(id -> examine(id).ifPresent(found::add));
      done = last;
    }
    return found;
  }

  @Override
  public boolean kill(Entry entry) {
    // The handle notes the start time, and checks it again just before the signal.
    return ProcessHandle.of(entry.pid())
        .filter(
            handle ->
                entry(entry.pid()).filter(now -> now.start().equals(entry.start())).isPresent())
        .map(ProcessHandle::destroyForcibly)
        .orElse(true);
  }

  @Override
  public boolean mayHaveWiped(Entry entry, Mark mark) {
    return !mark.limits().isEmpty()
        && entry.marks().stream()
            .anyMatch(limit -> !Marks.couldBeMark(limit) && !ownLimits.contains(limit))
        && Long.parseLong(entry.start()) >= startTick(mark);
  }

  private static Optional<Entry> examine(long pid) {
    return entry(pid)
        .map(
            entry -> {
              List<Long> marks = new ArrayList<>(limits(Long.toString(pid)));
              marks.addAll(Mark.inEnvironment(read(pid + "/environ")));
              return entry.with(marks);
            });
  }

  private static Optional<Entry> entry(long pid) {
    String stat = read(pid + "/stat");
    // The name before the bracket may hold anything.
    String[] fields = stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", 21);
    // A zombie with other threads is a process whose main thread alone has ended.
    if (fields.length < 21 || ("ZX".contains(fields[0]) && Long.parseLong(fields[17]) <= 1)) {
      return Optional.empty();
    }
    return Optional.of(
        new Entry(
            pid, Long.parseLong(fields[1]), Long.parseLong(fields[3]), fields[19], List.of()));
  }

  private static List<Long> limits(String process) {
    Matcher row = LOCKS.matcher(read(process + "/limits"));
    return row.find() ? List.of(limit(row.group(1)), limit(row.group(2))) : List.of();
  }

  private static long limit(String text) {
    long value = text.equals("unlimited") ? UNLIMITED : Long.parseUnsignedLong(text);
    return value < 0 ? UNLIMITED : value;
  }

  private static LongStream pids() throws IOException {
    String[] names = new File("/proc").list();
    String self = Files.readSymbolicLink(Path.of("/proc/self")).toString();
    if (names == null || !self.equals(Long.toString(ProcessHandle.current().pid()))) {
      throw new IOException("/proc does not show this PID namespace");
    }
    return Arrays.stream(names)
        .filter(name -> Character.isDigit(name.charAt(0)))
        .mapToLong(Long::parseLong);
  }

  private static long lastPid() throws IOException {
    String load = readOrThrow("loadavg").strip();
    return Long.parseLong(load.substring(load.lastIndexOf(' ') + 1));
  }

  /** A time, in the clock of start times, that is no later than the run's beginning. */
  private static long startTick(Mark mark) {
    long now = Long.parseLong("0" + read("uptime").split(" ", 2)[0].replace(".", ""));
    return now - (System.nanoTime() - mark.created()) / NANOS_PER_TICK - 2;
  }

  /** Empty if the process has gone, or the file is not ours to read. */
  private static String read(String file) {
    try {
      return readOrThrow(file);
    } catch (IOException e) {
      return "";
    }
  }

  private static String readOrThrow(String file) throws IOException {
    // Unlike a channel, this stream is not closed by an interrupt.
    try (InputStream input = new FileInputStream("/proc/" + file)) {
      return new String(input.readNBytes(Integer.MAX_VALUE), ISO_8859_1);
    }
  }
}
