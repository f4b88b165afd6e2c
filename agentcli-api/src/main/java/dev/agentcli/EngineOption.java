package dev.agentcli;

import org.jspecify.annotations.Nullable;

/**
 * The key of a setting that only one engine has. Any other engine refuses it.
 *
 * @param engine the id of the engine that declares it
 */
public record EngineOption<T>(String engine, String name, Class<T> type) {
  // Written out, since the generated ones take 20 ms to link, and every engine's loading hashes.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof EngineOption<?> option
        && engine.equals(option.engine)
        && name.equals(option.name)
        && type.equals(option.type);
  }

  @Override
  public int hashCode() {
    return 31 * engine.hashCode() + name.hashCode();
  }
}
