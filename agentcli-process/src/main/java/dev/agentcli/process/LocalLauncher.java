package dev.agentcli.process;

import dev.agentcli.process.os.ExecutableSearch;
import dev.agentcli.process.os.Platform;
import dev.agentcli.process.sandbox.Sandboxes;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Sandbox;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Public for {@link java.util.ServiceLoader} alone; use {@link ProcessLauncher#local()}. */
public final class LocalLauncher implements ProcessLauncher {
  private static final Sandboxes SANDBOXES = new Sandboxes(new LocalLauncher());

  private final @Nullable Runs own;

  /** All launchers share one set of runs, which is made when the first program is started. */
  public LocalLauncher() {
    own = null;
  }

  LocalLauncher(Runs own) {
    this.own = own;
  }

  @Override
  public void prepare() {
    try {
      SharedRuns.get();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public RunningProcess launch(Command command) throws IOException {
    try {
      return (own != null ? own : SharedRuns.get()).launch(command);
    } catch (OutOfMemoryError e) {
      // This is how the JVM says that it may not start another thread.
      throw new IOException(
          "Cannot run " + PathText.of(command.program()) + ": " + e.getMessage(), e);
    }
  }

  @Override
  public Lookup find(
      List<String> names, List<String> installPlaces, Map<String, String> environment) {
    return new ExecutableSearch(environment, Platform.WINDOWS).find(names, installPlaces);
  }

  @Override
  public Optional<Sandbox> sandbox(Map<String, String> environment) {
    return Optional.of((own != null ? new Sandboxes(this) : SANDBOXES).best(environment));
  }
}
