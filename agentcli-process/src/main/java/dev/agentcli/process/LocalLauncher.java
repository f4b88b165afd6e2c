package dev.agentcli.process;

import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Public for {@link java.util.ServiceLoader} alone; use {@link ProcessLauncher#local()}. */
public final class LocalLauncher implements ProcessLauncher {
  private static final boolean WINDOWS = File.separatorChar == '\\';

  @Override
  public RunningProcess launch(Command command) throws IOException {
    PrivateFolder folder = PrivateFolder.create(command);
    try {
      return new JdkProcess(command, folder);
    } catch (IOException | RuntimeException e) {
      folder.remove();
      throw e;
    }
  }

  @Override
  public Lookup find(
      List<String> names, List<String> installPlaces, Map<String, String> environment) {
    return new ExecutableSearch(environment, WINDOWS).find(names, installPlaces);
  }
}
