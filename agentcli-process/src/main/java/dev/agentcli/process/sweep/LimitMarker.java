package dev.agentcli.process.sweep;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.agentcli.process.os.Child;
import dev.agentcli.process.os.Invocation;
import dev.agentcli.process.os.Spawner;
import dev.agentcli.process.posix.JdkChild;
import dev.agentcli.process.posix.Libc;
import dev.agentcli.process.posix.NativeSpawner;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts a run's mark into its limits when there is no reaper to do so. */
public final class LimitMarker {
  private static final Logger LOG = LoggerFactory.getLogger(LimitMarker.class);
  private static final Pattern INTERPRETER = Pattern.compile("#![ \t]*(/[!-~]+)[ \t\n]");
  private static final int HEAD_BYTES = 256;

  private final Optional<Path> prlimit;
  private final ProcessTable table;

  public LimitMarker(Optional<Path> prlimit, ProcessTable table) {
    this.prlimit = prlimit;
    this.table = table;
  }

  /** Starts the program behind util-linux's prlimit, or else marks it as soon as it runs. */
  public Child spawn(Invocation invocation, Mark mark, Optional<NativeSpawner> natives)
      throws IOException {
    Spawner spawner = natives.isPresent() ? natives.get() : JdkChild::spawn;
    if (mark.limits().isEmpty()) {
      return spawner.spawn(invocation);
    }
    if (prlimit.isPresent() && looksRunnable(invocation.program())) {
      String locks = "--locks=" + mark.limits().get(0) + ":" + mark.limits().get(1);
      return spawner.spawn(invocation.behind(prlimit.get(), locks, "--"));
    }
    Child child = spawner.spawn(invocation);
    natives.ifPresent(jna -> markRunning(jna.libc(), child.pid(), mark));
    return child;
  }

  /** A wrapper would turn a failed exec into an exit code, so a doubtful program gets none. */
  private static boolean looksRunnable(Path program) {
    if (!Files.isRegularFile(program) || !Files.isExecutable(program)) {
      return false;
    }
    try (InputStream file = Files.newInputStream(program)) {
      String head = new String(file.readNBytes(HEAD_BYTES), ISO_8859_1);
      Matcher script = INTERPRETER.matcher(head);
      return head.startsWith("\177ELF")
          || (script.lookingAt() && Files.isExecutable(Path.of(script.group(1))));
    } catch (IOException unreadable) {
      return false;
    }
  }

  /** Whatever the program has started meanwhile is marked too, if it can still be recognised. */
  private void markRunning(Libc libc, long program, Mark mark) {
    long[] limits = {mark.limits().get(0), mark.limits().get(1)};
    libc.prlimit((int) program, Mark.RLIMIT_LOCKS, limits, null);
    try {
      table.search().stream()
          .filter(entry -> entry.carries(mark) || entry.session() == program)
          .forEach(entry -> libc.prlimit((int) entry.pid(), Mark.RLIMIT_LOCKS, limits, null));
    } catch (IOException e) {
      LOG.debug("The program's first children carry the mark in their environment only", e);
    }
  }
}
