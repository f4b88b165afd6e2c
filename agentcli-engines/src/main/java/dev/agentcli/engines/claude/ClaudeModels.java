package dev.agentcli.engines.claude;

import dev.agentcli.Json;
import dev.agentcli.Model;
import dev.agentcli.engines.ClaudeOptions;
import dev.agentcli.engines.common.inspect.Outputs;
import dev.agentcli.engines.common.plan.Efforts;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.util.List;
import java.util.Optional;

/** The models that Claude Code lists, and their efforts. */
final class ClaudeModels {
  private ClaudeModels() {}

  static List<Model> list(Installation installation, Probes probes) {
    return ask(installation, probes).stream()
        .map(model -> new Model(model.string("value"), model.string("displayName"), efforts(model)))
        .toList();
  }

  /** Claude Code would ignore an effort that the model does not offer. */
  static void checkEffort(String effort, Optional<String> model, Plan plan) {
    plan.probes()
        .once(
            "effort " + effort + " " + model,
            () -> {
              List<Json> all = ask(plan.installation(), plan.probes());
              List<Json> named =
                  all.stream()
                      .filter(entry -> model.filter(id -> isNamed(entry, id)).isPresent())
                      .toList();
              List<String> offered =
                  (named.isEmpty() ? all : named)
                      .stream().flatMap(entry -> efforts(entry).stream()).distinct().toList();
              Efforts.require(effort, model.orElse("Claude Code"), offered);
            });
  }

  /** Whether the request names a model, and no other to fall back to. */
  static boolean forbidsFallback(Request request) {
    return request.model().isPresent()
        && request
            .option(ClaudeOptions.SETTINGS)
            .filter(given -> given.get("fallbackModel").exists())
            .isEmpty()
        && request.arguments().stream().noneMatch(raw -> raw.startsWith("--fallback-model"));
  }

  private static boolean isNamed(Json model, String id) {
    return id.equals(model.string("value")) || id.equals(model.string("resolvedModel"));
  }

  private static List<String> efforts(Json model) {
    return Records.strings(model.list("supportedEffortLevels"));
  }

  private static List<Json> ask(Installation installation, Probes probes) {
    Command command =
        installation
            .command()
            .arguments(ClaudeLaunch.STREAMS)
            .arguments("--strict-mcp-config", "--settings=" + Command.pathOf("settings.json"))
            .privateFile("settings.json", Json.object("disableAllHooks", true).toString())
            .build();
    Probes.Output output =
        probes.run(command, ClaudeControl.line("initialize", Json.object("subtype", "initialize")));
    return output
        .stdout()
        .lines()
        .map(line -> Json.parse(line).get("response").get("response").list("models"))
        .filter(models -> !models.isEmpty())
        .findFirst()
        .orElseThrow(() -> Outputs.failure(output, "list Claude Code's models"));
  }
}
