package dev.agentcli.engines;

import dev.agentcli.EngineOption;
import dev.agentcli.Json;

/** Codex's own settings, for {@code Agent.Builder.option}. Both need Codex 0.142.5 or later. */
public final class CodexOptions {
  /**
   * What {@code -c} sets, as an object whose names may be dotted paths, such as {@code
   * Json.object("model_verbosity", "low")}. The values travel on stdin, so they may be secret. A
   * setting that is known to defeat the access level is refused.
   */
  public static final EngineOption<Json> CONFIG = new EngineOption<>("codex", "config", Json.class);

  /**
   * The profile whose file, {@code NAME.config.toml} in Codex's home, goes on top of the user's
   * configuration. The access level holds against it as against that.
   */
  public static final EngineOption<String> PROFILE =
      new EngineOption<>("codex", "profile", String.class);

  private CodexOptions() {}
}
