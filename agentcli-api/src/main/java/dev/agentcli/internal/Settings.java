package dev.agentcli.internal;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.EngineOption;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.ProcessLauncher;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What an agent was built with. */
public record Settings(
    Engine engine,
    ProcessLauncher launcher,
    @Nullable Path executable,
    @Nullable Path directory,
    List<Path> extraDirectories,
    Access access,
    @Nullable String model,
    @Nullable String effort,
    @Nullable String instructions,
    Map<EngineOption<?>, Object> options,
    Environment environment,
    Limits limits) {

  /** The bounds on a turn's time and memory. */
  public record Limits(
      Duration timeout, Duration idleTimeout, Duration busyWait, int maxRecordBytes) {}

  String engineId() {
    return engine.descriptor().id();
  }

  String engineName() {
    return engine.descriptor().displayName();
  }

  Set<Capability> neededCapabilities() {
    Set<Capability> needed = EnumSet.of(Capability.of(access));
    if (model != null) {
      needed.add(Capability.MODEL);
    }
    if (effort != null) {
      needed.add(Capability.EFFORT);
    }
    if (instructions != null) {
      needed.add(Capability.INSTRUCTIONS);
    }
    if (!extraDirectories.isEmpty()) {
      needed.add(Capability.EXTRA_DIRECTORIES);
    }
    return needed;
  }

  @Override
  public String toString() {
    return "Settings[" + engineId() + "]";
  }
}
