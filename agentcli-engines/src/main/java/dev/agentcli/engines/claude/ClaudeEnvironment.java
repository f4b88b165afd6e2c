package dev.agentcli.engines.claude;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Plan;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Who answers. Claude Code lets the {@code env} of a settings file replace the variables of its
 * process, so the host's values are said again in the settings that outrank those files.
 */
final class ClaudeEnvironment {
  static final Pattern PROVIDER_SWITCH =
      Pattern.compile(
          "CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_AWS|ANTHROPIC_GOOGLE_CLOUD)");

  private static final List<String> CREDENTIALS =
      List.of("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN");
  private static final Pattern SECRET =
      Pattern.compile(".*(_KEY|_TOKEN|SECRET|PASSWORD|PASSPHRASE|_HEADERS)");

  private final Plan plan;
  private final ClaudeSettings settings;
  private final Map<String, Json> inFiles;
  private final Map<String, Json> overrides = new LinkedHashMap<>();

  ClaudeEnvironment(Plan plan, ClaudeSettings settings) {
    this.plan = plan;
    this.settings = settings;
    inFiles = settings.merged("env");
    inFiles.forEach(
        (name, value) -> {
          if (SECRET.matcher(name).matches()) {
            plan.probes().secret(name, value.string());
          }
        });
    if (plan.request().access().isConfined()) {
      overrides.putAll(settings.repositoryVariables());
    }
    Map<String, String> host = plan.request().variables();
    if (hostSets(PROVIDER_SWITCH.asMatchPredicate().or("ANTHROPIC_BASE_URL"::equals))) {
      clear(PROVIDER_SWITCH.asMatchPredicate());
    }
    if (hostSets(CREDENTIALS::contains)) {
      clear(CREDENTIALS::contains);
    }
    overrides.putAll(settings.host().get("env").fields());
    host.keySet().stream()
        .filter(inFiles::containsKey)
        .forEach(name -> overrides.put(name, Json.of(host.get(name))));
    if (plan.request().access().isConfined()) {
      refuseOtherAccount();
    }
  }

  private boolean hostSets(Predicate<String> name) {
    return plan.request().variables().entrySet().stream()
        .anyMatch(variable -> name.test(variable.getKey()) && !variable.getValue().isEmpty());
  }

  private void clear(Predicate<String> name) {
    inFiles.keySet().stream().filter(name).forEach(found -> overrides.put(found, Json.of("")));
  }

  private void refuseOtherAccount() {
    if (!hostSets(CREDENTIALS::contains)
        && value("ANTHROPIC_AUTH_TOKEN").isEmpty()
        && value("ANTHROPIC_API_KEY").isEmpty()) {
      settings.refuseRepositoryHelper("apiKeyHelper");
    }
    settings.refuseRepositoryHelper("awsCredentialExport");
  }

  /** A variable as a confined Claude Code will see it, or "". */
  private String value(String name) {
    Json set = overrides.getOrDefault(name, settings.user().get("env").get(name));
    return set.exists() ? set.string() : plan.probes().environment().getOrDefault(name, "");
  }

  boolean isSet(String name) {
    return inFiles.containsKey(name) || plan.probes().environment().containsKey(name);
  }

  /** Gives a variable this value, if the environment or a file gives it any. */
  void replace(String name, String value) {
    if (isSet(name)) {
      overrides.put(name, Json.of(value));
    }
  }

  /** The settings that have all this in force. */
  Json toSettings() {
    Json json = overrides.isEmpty() ? Json.object() : Json.object("env", overrides);
    return hostSets(CREDENTIALS::contains)
            && settings.has("apiKeyHelper")
            && !settings.host().get("apiKeyHelper").exists()
        ? json.with("apiKeyHelper", "")
        : json;
  }
}
