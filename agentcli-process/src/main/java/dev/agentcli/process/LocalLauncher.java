package dev.agentcli.process;

import dev.agentcli.process.os.ExecutableSearch;
import dev.agentcli.process.os.Platform;
import dev.agentcli.process.windows.WindowsPlatform;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Public for {@link java.util.ServiceLoader} alone; use {@link ProcessLauncher#local()}. */
public final class LocalLauncher implements ProcessLauncher {
  private final Supplier<Runs> runs;

  /** All launchers share one set of runs, which is made when the first program is started. */
  public LocalLauncher() {
    runs = () -> Shared.RUNS;
  }

  LocalLauncher(Runs own) {
    runs = () -> own;
  }

  @Override
  public RunningProcess launch(Command command) throws IOException {
    return runs.get().launch(command);
  }

  @Override
  public Lookup find(
      List<String> names, List<String> installPlaces, Map<String, String> environment) {
    return new ExecutableSearch(environment, Platform.WINDOWS).find(names, installPlaces);
  }

  private static final class Shared {
    static final Runs RUNS =
        new Runs(Platform.WINDOWS ? new WindowsPlatform() : PosixPlatform.detect());
  }
}
