package dev.agentcli.process.windows;

import com.sun.jna.Native;
import dev.agentcli.process.os.Child;
import dev.agentcli.process.os.Invocation;
import dev.agentcli.process.os.Platform;
import dev.agentcli.process.os.ProcessTree;
import dev.agentcli.process.os.Watchdog;
import java.io.IOException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Windows: a Job Object for each run. */
public final class WindowsPlatform implements Platform {
  /**
   * The jobs end the processes, so the watchdog only removes folders. It tries many times, since a
   * folder is locked until they have ended. It runs beside them, so no path is part of the line.
   */
  private static final String WATCHDOG =
      "cmd.exe /d /q /e:on /s /c \"set /p line= & for /l %i in (1,1,2000) do"
          + " for /d %f in (PREFIX*) do rd /s /q %f 2>nul\"";

  private final Watchdog watchdog;
  private @Nullable WindowsSpawner spawner;

  public WindowsPlatform() {
    Path cmd = Path.of(systemRoot(), "System32", "cmd.exe");
    String host = Long.toUnsignedString(new SecureRandom().nextLong());
    String line = WATCHDOG.replace("PREFIX", Watchdog.folderName(host));
    watchdog =
        new Watchdog(
            host,
            invocation -> spawner().spawn(invocation, line, Optional.empty()),
            folders -> new Invocation(cmd, List.of(), folders.resolveSibling(""), Map.of()));
  }

  static String systemRoot() {
    return Objects.requireNonNullElse(System.getenv("SystemRoot"), "C:\\Windows");
  }

  private synchronized WindowsSpawner spawner() throws IOException {
    try {
      if (Native.POINTER_SIZE != Long.BYTES) {
        throw new IOException("Starting a program on Windows needs a 64-bit JVM");
      }
      if (spawner == null) {
        spawner = new WindowsSpawner(Native.load("kernel32", Kernel32.class));
      }
      return spawner;
    } catch (LinkageError e) {
      throw new IOException(
          "Starting a program on Windows needs JNA, which cannot load. If libraries may not load"
              + " from the temporary folder, set the system property jna.tmpdir",
          e);
    }
  }

  @Override
  public Watchdog watchdog() {
    return watchdog;
  }

  @Override
  public ProcessTree start(Invocation requested) throws IOException {
    Invocation invocation = CmdShim.bypass(requested);
    String commandLine = CommandLine.of(invocation);
    Job job = Job.create(spawner().kernel());
    try {
      Child child = spawner().spawn(invocation, commandLine, Optional.of(job));
      return new JobTree(job, child, child.watch());
    } catch (IOException | RuntimeException | Error e) {
      job.close();
      throw e;
    }
  }
}
