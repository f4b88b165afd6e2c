package dev.agentcli.process.sweep;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.agentcli.process.os.Background;
import dev.agentcli.process.os.Child;
import dev.agentcli.process.os.Invocation;
import dev.agentcli.process.os.Spawner;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.LongUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The process table of any POSIX system, read from {@code ps}. Start times are whole seconds. */
public final class PsTable implements ProcessTable {
  private static final Duration LIMIT = Duration.ofSeconds(10);
  private static final Pattern ROW =
      Pattern.compile(" *(\\d+) +(\\d+) +(\\d+) +(\\S+) +\\w+ +(\\w+ +\\d+ +[\\d:]+ +\\d+)");

  private final SharedScan<List<Entry>> scan = new SharedScan<>(() -> run("axeww", "command="));
  private final Spawner spawner;
  private final LongUnaryOperator sessionOf;

  /**
   * ps has no portable column for the session. Where the function gives -1, the group stands in.
   */
  public PsTable(Spawner spawner, LongUnaryOperator sessionOf) {
    this.spawner = spawner;
    this.sessionOf = sessionOf;
  }

  @Override
  public String name() {
    return "ps";
  }

  @Override
  public List<Entry> list() throws IOException {
    return run("axww", "ucomm=");
  }

  @Override
  public List<Entry> search() throws IOException {
    return scan.get();
  }

  @Override
  public boolean kill(Entry entry) {
    return ProcessHandle.of(entry.pid()).map(ProcessHandle::destroyForcibly).orElse(true);
  }

  private List<Entry> run(String options, String lastColumn) throws IOException {
    List<String> arguments = new ArrayList<>(List.of(options));
    for (String column : List.of("pid=", "ppid=", "pgid=", "stat=", "lstart=", lastColumn)) {
      arguments.addAll(List.of("-o", column));
    }
    Child ps = spawner.spawn(Invocation.tool(Path.of("/bin/ps"), arguments));
    Future<?> limit = Background.after(LIMIT, ps::discard);
    try {
      ps.pipes().stderr().close();
      String output = new String(ps.pipes().stdout().input().readAllBytes(), ISO_8859_1);
      if (!Background.await(ps.watch(), LIMIT) || !ps.poll().orElseThrow().isSuccess()) {
        throw new IOException("ps failed");
      }
      List<Entry> entries = output.lines().flatMap(row -> parse(row).stream()).toList();
      if (entries.stream().noneMatch(entry -> entry.pid() == ProcessHandle.current().pid())) {
        throw new IOException("ps does not list this JVM");
      }
      return entries;
    } finally {
      limit.cancel(false);
      ps.discard();
    }
  }

  private Optional<Entry> parse(String text) {
    Matcher row = ROW.matcher(text);
    // The "l" shows that a zombie has threads that still run.
    if (!row.lookingAt() || (row.group(4).startsWith("Z") && !row.group(4).contains("l"))) {
      return Optional.empty();
    }
    long pid = Long.parseLong(row.group(1));
    long session = sessionOf.applyAsLong(pid);
    return Optional.of(
        new Entry(
            pid,
            Long.parseLong(row.group(2)),
            session < 0 ? Long.parseLong(row.group(3)) : session,
            row.group(5).replaceAll(" +", "-"),
            Mark.inEnvironment(text)));
  }
}
