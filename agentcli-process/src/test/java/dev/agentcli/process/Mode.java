package dev.agentcli.process;

import dev.agentcli.Cleanup.Evidence;
import dev.agentcli.process.os.Platform;
import dev.agentcli.process.posix.NativeSpawner;
import dev.agentcli.process.posix.SystemTools;
import dev.agentcli.spi.ProcessLauncher;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The launcher as it is on this machine, and as it would be on hosts that lack something. */
enum Mode {
  LOCAL,
  /** A C library with neither closefrom nor chdir for posix_spawn, such as glibc 2.28. */
  OLD_LIBC,
  NO_PERL,
  /** Neither Perl nor prlimit, as on Alpine. */
  NO_TOOLS,
  NO_JNA,
  /** The means that macOS has. */
  PORTABLE;

  private static final Map<Mode, ProcessLauncher> LAUNCHERS = new ConcurrentHashMap<>();

  /** LOCAL alone, unless the system property names others, which need Linux. */
  static List<Mode> selected() {
    return Stream.of(System.getProperty("agentcli.modes", "LOCAL").split(","))
        .map(Mode::valueOf)
        .toList();
  }

  ProcessLauncher launcher() {
    return LAUNCHERS.computeIfAbsent(
        this,
        mode -> mode == LOCAL ? ProcessLauncher.local() : new LocalLauncher(new Runs(platform())));
  }

  private Platform platform() {
    NativeSpawner natives = NativeSpawner.load();
    return new PosixPlatform(
        this != PORTABLE,
        Optional.of(this == OLD_LIBC ? new NativeSpawner(natives.libc(), false, false) : natives)
            .filter(any -> this != NO_JNA),
        name ->
            SystemTools.find(name)
                .filter(any -> this != NO_TOOLS && !(this == NO_PERL && name.equals("perl"))));
  }

  Evidence evidence() {
    boolean held = Platform.LINUX && SystemTools.find("perl").isPresent();
    return Platform.WINDOWS || (held && (this == LOCAL || this == OLD_LIBC))
        ? Evidence.CONFIRMED
        : Evidence.SWEPT;
  }
}
