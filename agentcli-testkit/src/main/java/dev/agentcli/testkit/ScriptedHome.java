package dev.agentcli.testkit;

import static dev.agentcli.Json.object;

import dev.agentcli.Json;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A throwaway home directory in which Claude Code, Codex, both OpenCodes, Copilot and Gemini are
 * configured, as a user would do it, to talk to a {@link ScriptedModel} with a dummy key and no
 * slow retries. The caller owns the directory. Give each OpenCode version a home of its own, since
 * they cannot share a database. Not thread-safe.
 *
 * <p>Claude Code refuses {@code FULL} access as root unless the test adds {@code IS_SANDBOX=1}.
 */
public final class ScriptedHome {
  /** The dummy key that every CLI sends. */
  public static final String API_KEY = "sk-scripted-dummy-key";

  /** Codex's default model here: one to which it offers plain tools and {@code apply_patch}. */
  public static final String CODEX_MODEL = "gpt-5.5";

  /** OpenCode's default model here. It and {@code scripted/m2} have variants low and high. */
  public static final String OPENCODE_MODEL = "scripted/m1";

  /** Copilot's default model here: one to which it offers {@code create} and {@code edit}. */
  public static final String COPILOT_MODEL = "m1";

  /** Gemini's default model here. Its own default would ask another model which one to use. */
  public static final String GEMINI_MODEL = "gemini-2.5-flash";

  private final Path path;
  private final URI server;
  private Json gemini = object();
  private Json claude = object();
  private Json opencode = object();
  private String codexKeys = "";
  private String codexTables = "";

  private ScriptedHome(Path path, URI server) {
    this.path = path;
    this.server = server;
  }

  /** Writes the configuration into this directory, which is created if need be. */
  public static ScriptedHome create(Path directory, ScriptedModel model) {
    Json variants =
        object("low", object("reasoningEffort", "low"), "high", object("reasoningEffort", "high"));
    Json entry =
        object("tool_call", true, "reasoning", true, "attachment", true, "variants", variants)
            .with(
                "modalities", object("input", List.of("text", "image"), "output", List.of("text")))
            .with("limit", object("context", 2_000_000, "output", 8000))
            .with("cost", object("input", 1, "output", 2));
    Json provider =
        object("npm", "@ai-sdk/openai-compatible", "models", object("m1", entry, "m2", entry))
            .with("options", object("baseURL", model.uri() + "/v1", "apiKey", API_KEY));
    return new ScriptedHome(directory.toAbsolutePath(), model.uri())
        .geminiSettings(
            object("security", object("auth", object("selectedType", "gemini-api-key")))
                .with("model", object("name", GEMINI_MODEL))
                .with("privacy", object("usageStatisticsEnabled", false)))
        // OpenCode 1 installs a package into each configuration directory that lacks these.
        .file(".config/opencode/node_modules/.keep", "")
        .file(
            ".config/opencode/package-lock.json",
            "{\"packages\":{\"\":{\"dependencies\":{\"@opencode-ai/plugin\":\"*\"}}}}")
        .file(".npmrc", "offline=true\n")
        .claudeSettings(
            object(
                "env",
                object("ANTHROPIC_BASE_URL", model.uri().toString(), "ANTHROPIC_API_KEY", API_KEY)))
        .opencodeConfig(
            object("model", OPENCODE_MODEL, "enabled_providers", List.of("scripted"))
                .with("provider", object("scripted", provider)))
        .codexConfig(
            """
            model = "%s"
            model_provider = "scripted"
            chatgpt_base_url = "%s"
            [analytics]
            enabled = false
            [model_providers.scripted]
            name = "Scripted"
            base_url = "%2$s/v1"
            env_key = "SCRIPTED_API_KEY"
            wire_api = "responses"
            request_max_retries = 0
            stream_max_retries = 0
            """
                .formatted(CODEX_MODEL, model.uri()));
  }

  public Path path() {
    return path;
  }

  /** All the variables that a CLI needs, in a new map. Only PATH comes from this JVM. */
  public Map<String, String> environment() {
    Map<String, String> environment = new HashMap<>();
    environment.put("HOME", PathText.of(path));
    environment.put("USERPROFILE", PathText.of(path));
    environment.put("PATH", System.getenv().getOrDefault("PATH", ""));
    environment.put("LANG", "C.UTF-8");
    environment.put("SCRIPTED_API_KEY", API_KEY);
    environment.put("CLAUDE_CODE_MAX_RETRIES", "0");
    environment.put("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    environment.put("OPENCODE_DISABLE_AUTOUPDATE", "1");
    environment.put("OPENCODE_DISABLE_MODELS_FETCH", "1");
    environment.put("OPENCODE_DISABLE_LSP_DOWNLOAD", "1");
    environment.put("COPILOT_OFFLINE", "true");
    environment.put("COPILOT_AUTO_UPDATE", "false");
    environment.put("COPILOT_PROVIDER_BASE_URL", server + "/v1");
    environment.put("COPILOT_PROVIDER_API_KEY", API_KEY);
    environment.put("COPILOT_MODEL", COPILOT_MODEL);
    environment.put("GOOGLE_GEMINI_BASE_URL", server.toString());
    environment.put("GEMINI_API_KEY", API_KEY);
    return environment;
  }

  /** Merges an object into {@code ~/.claude/settings.json}, at every depth. */
  public ScriptedHome claudeSettings(Json more) {
    claude = merge(claude, requireObject(more));
    return file(".claude/settings.json", claude.toString());
  }

  /** Merges an object into {@code ~/.config/opencode/opencode.json}, at every depth. */
  public ScriptedHome opencodeConfig(Json more) {
    opencode = merge(opencode, requireObject(more));
    return file(".config/opencode/opencode.json", opencode.toString());
  }

  /** Merges an object into {@code ~/.gemini/settings.json}, at every depth. */
  public ScriptedHome geminiSettings(Json more) {
    gemini = merge(gemini, requireObject(more));
    return file(".gemini/settings.json", gemini.toString());
  }

  /**
   * Adds TOML to {@code ~/.codex/config.toml}. What precedes its first table header stays at the
   * top level. TOML allows no key or table twice.
   */
  public ScriptedHome codexConfig(String toml) {
    String[] halves = ("\n" + toml + "\n").split("(?m)^(?=\\[)", 2);
    codexKeys += halves[0];
    codexTables += halves.length > 1 ? halves[1] : "";
    return file(".codex/config.toml", codexKeys + codexTables);
  }

  /** Writes any other file, by its path from the home directory. */
  public ScriptedHome file(String relativePath, String text) {
    Path file = PathText.resolve(path, relativePath);
    try {
      Files.createDirectories(file.getParent());
      Files.writeString(file, text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return this;
  }

  private static Json requireObject(Json json) {
    if (!json.isObject()) {
      throw new IllegalArgumentException("Settings are a JSON object, not '" + json + "'");
    }
    return json;
  }

  private static Json merge(Json base, Json more) {
    if (!base.isObject() || !more.isObject()) {
      return more;
    }
    Json merged = base;
    for (Map.Entry<String, Json> field : more.fields().entrySet()) {
      merged = merged.with(field.getKey(), merge(base.get(field.getKey()), field.getValue()));
    }
    return merged;
  }
}
