package dev.agentcli.engines.real;

import static dev.agentcli.Json.object;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Agent;
import dev.agentcli.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A real CLI whose user has signed in to its vendor, with no key and no provider of their own. The
 * credentials are made up, and a {@link VendorProxy} plays the vendor.
 */
final class StoredLogin implements AutoCloseable {
  private static final String REFRESH_TOKEN = "made-up-refresh-token";

  /** Its repository and its model are used, and its home is not. */
  final CliBench bench;

  final VendorProxy vendor;
  final Path home;

  /** What a model call of the signed-in user has as its bearer. */
  final String token;

  private final Instant expiry = Instant.now().plus(Duration.ofDays(30));
  private final PinnedCli cli;
  private final Map<String, String> environment = new HashMap<>();

  StoredLogin(PinnedCli cli) throws IOException, InterruptedException {
    this.cli = cli;
    bench = cli.bench();
    vendor = new VendorProxy(bench.model, bench.root.resolve("certificates"));
    home = Files.createDirectory(bench.root.resolve("signed-in"));
    bench.environment().entrySet().stream()
        .filter(v -> v.getKey().matches("PATH|LANG|XDG_CACHE_HOME|.*(_DISABLE_|RETRIES|UPDATE).*"))
        .forEach(variable -> environment.put(variable.getKey(), variable.getValue()));
    environment.put("HOME", home.toString());
    environment.putAll(vendor.environment());
    token =
        switch (cli) {
          case CLAUDE -> claude();
          case CODEX -> codex();
          case OPENCODE_1, OPENCODE_2 -> opencode();
          case COPILOT -> copilot();
          case GEMINI -> gemini();
        };
  }

  Agent.Builder agent() {
    return Agent.builder(cli.engine())
        .executable(bench.executable())
        .cleanEnvironment()
        .environment(environment)
        .directory(bench.workspace)
        .timeout(Duration.ofMinutes(3));
  }

  /** All the variables that the CLI gets. */
  Map<String, String> environment() {
    return Map.copyOf(environment);
  }

  /** Writes a file, by its path from the home. */
  Path file(String path, Object text) throws IOException {
    return bench.file(home.resolve(path).toString(), text);
  }

  private String claude() throws IOException {
    String access = "sk-ant-oat01-made-up-access-token";
    Json login =
        object("accessToken", access, "refreshToken", REFRESH_TOKEN)
            .with("expiresAt", expiry.toEpochMilli())
            .with("scopes", List.of("user:inference", "user:profile"));
    file(".claude/.credentials.json", object("claudeAiOauth", login));
    return access;
  }

  private String codex() throws IOException {
    String access = chatGptToken();
    Json tokens =
        object("id_token", access, "access_token", access, "refresh_token", REFRESH_TOKEN)
            .with("account_id", "account-1");
    file(
        ".codex/auth.json",
        object("auth_mode", "chatgpt", "last_refresh", Instant.now().toString(), "tokens", tokens));
    // The scripted model cannot read zstd.
    file(".codex/config.toml", "features.enable_request_compression = false\n");
    Json account =
        object("id", "account-1", "workspace_backend_origin", "https://chatgpt.com")
            .with("account_routing_override", "NO_CONSTRAINT");
    vendor.on("/accounts/check", object("accounts", List.of(account)));
    return access;
  }

  private String opencode() throws IOException, InterruptedException {
    String access = chatGptToken();
    Json login =
        object("type", "oauth", "access", access, "refresh", REFRESH_TOKEN)
            .with("expires", expiry.toEpochMilli());
    // Each version has its own list of what this login may use.
    String model = cli == PinnedCli.OPENCODE_1 ? "openai/gpt-5.5" : "openai/gpt-6-sol";
    file(".config/opencode/opencode.json", object("model", model));
    file(".npmrc", "offline=true\n");
    if (cli == PinnedCli.OPENCODE_1) {
      file(".local/share/opencode/auth.json", object("openai", login));
    } else {
      // Version 2 keeps its logins in a database.
      Json account =
          object("id", "cred_1", "integrationID", "openai", "label", "OAuth", "active", true)
              .with("value", login.with("methodID", "chatgpt-browser"));
      Path export = file("export.json", Json.of(List.of(account)));
      bench.runCli(environment, "", List.of("auth", "import", "--standalone", export.toString()));
    }
    return access;
  }

  private String copilot() throws IOException {
    String access = "gho_madeUpAccessToken0123456789abcdefghij";
    Json user = object("host", "https://github.com", "login", "tester");
    file(
        ".copilot/config.json",
        object("lastLoggedInUser", user, "loggedInUsers", List.of(user))
            .with("copilotTokens", object("https://github.com:tester", access)));
    file(".copilot/settings.json", object("model", "gpt-5.5"));
    vendor
        .on("/user", object("login", "tester", "id", 1))
        .on(
            "/copilot_internal/user",
            object("login", "tester", "chat_enabled", true, "copilot_plan", "individual")
                .with("is_mcp_enabled", true)
                .with("endpoints", object("api", "https://api.githubcopilot.com")))
        .on("/models", object("data", List.of(copilotModel("gpt-5.5"))));
    return access;
  }

  /** An entry of the list of the models that a Copilot account has. */
  static Json copilotModel(String id) {
    Json limits = object("max_prompt_tokens", 128_000, "max_output_tokens", 16_000);
    return object("id", id, "name", id, "model_picker_enabled", true)
        .with("policy", object("state", "enabled"))
        .with("supported_endpoints", List.of("/chat/completions"))
        .with(
            "capabilities",
            object("type", "chat", "family", id)
                .with("limits", limits.with("max_context_window_tokens", 144_000))
                .with("supports", object("tool_calls", true, "streaming", true)));
  }

  private String gemini() throws IOException {
    String access = "ya29.made-up-access-token";
    file(
        ".gemini/oauth_creds.json",
        object("access_token", access, "refresh_token", REFRESH_TOKEN, "token_type", "Bearer")
            .with("expiry_date", expiry.toEpochMilli()));
    file(
        ".gemini/settings.json",
        object("security", object("auth", object("selectedType", "oauth-personal")))
            .with("model", object("name", "gemini-2.5-flash"))
            .with("privacy", object("usageStatisticsEnabled", false)));
    vendor
        .on("/token", object("access_token", access, "expires_in", 3600, "token_type", "Bearer"))
        .on("/tokeninfo", object("expires_in", 3600, "scope", "openid"))
        .on("/userinfo", object("email", "tester@example.org"))
        .on(
            ":loadCodeAssist",
            object("currentTier", object("id", "standard-tier"))
                .with("cloudaicompanionProject", "project-1"));
    return access;
  }

  /** An unsigned token, of which the CLIs read only the claims. */
  private String chatGptToken() {
    Json claims =
        object("exp", expiry.getEpochSecond())
            .with(
                "https://api.openai.com/auth",
                object("chatgpt_plan_type", "plus", "chatgpt_account_id", "account-1"));
    return encoded(object("alg", "none")) + "." + encoded(claims) + "." + encoded("unsigned");
  }

  private static String encoded(Object part) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(part.toString().getBytes(UTF_8));
  }

  @Override
  public void close() throws IOException {
    try (bench) {
      vendor.close();
    }
  }
}
