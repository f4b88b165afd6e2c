package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.Records;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a confined turn keeps of an agent, or of the top level of a configuration. It reads both
 * versions' forms, as they are written in files and as the CLI prints them.
 *
 * @param model as provider/model
 */
record AgentProfile(Optional<String> prompt, Optional<String> model, List<Rule> rules) {
  static final AgentProfile NONE = new AgentProfile(Optional.empty(), Optional.empty(), List.of());

  private static final Map<String, String> FIRST_NAMES =
      Map.of("write", "edit", "patch", "edit", "shell", "bash", "subagent", "task");

  /** One permission rule, with the tool by version 1's name. Both texts may have wildcards. */
  record Rule(String tool, String pattern, boolean denies) {
    Json toJson() {
      return Json.object("tool", tool, "pattern", pattern, "denies", denies);
    }
  }

  static AgentProfile of(Json agent) {
    Json model = agent.get("model");
    String id =
        model.isObject()
            ? model.string("providerID")
                + "/"
                + Records.firstString(model, "modelID", "model", "id")
            : model.string();
    List<Rule> rules = new ArrayList<>();
    agent
        .get("tools")
        .fields()
        .forEach(
            (tool, enabled) ->
                rules.add(rule(tool, "*", enabled.equals(Json.of(false)) ? "deny" : "allow")));
    Json permission = agent.get("permission");
    if (!permission.string().isEmpty()) {
      rules.add(rule("*", "*", permission.string()));
    }
    permission
        .fields()
        .forEach(
            (tool, value) -> {
              if (value.isObject()) {
                value
                    .fields()
                    .forEach((pattern, effect) -> rules.add(rule(tool, pattern, effect.string())));
              } else {
                rules.add(rule(tool, "*", value.string()));
              }
            });
    permission
        .list()
        .forEach(
            r -> rules.add(rule(r.string("permission"), r.string("pattern"), r.string("action"))));
    agent
        .list("permissions")
        .forEach(
            r -> rules.add(rule(r.string("action"), r.string("resource"), r.string("effect"))));
    return new AgentProfile(
        Optional.of(Records.firstString(agent, "prompt", "system")).filter(text -> !text.isEmpty()),
        Optional.of(id).filter(text -> !text.isEmpty()),
        rules);
  }

  /** The top level of these layers of configuration, overridden by their agent of this name. */
  static AgentProfile of(List<Json> layers, String name) {
    // At the top level, the permissions of every layer outrank the older switches of any.
    return Stream.of(
            layers.stream().map(layer -> Json.object("tools", layer.get("tools"))),
            layers.stream().map(layer -> layer.with("tools", Json.object())),
            layers.stream()
                .flatMap(
                    layer ->
                        Stream.of(layer.get("agent").get(name), layer.get("agents").get(name))))
        .flatMap(parts -> parts)
        .map(AgentProfile::of)
        .reduce(NONE, AgentProfile::then);
  }

  private static Rule rule(String tool, String pattern, String effect) {
    // The level answers a question about a whole tool, but not one about certain files.
    boolean guardsFiles = effect.equals("ask") && tool.matches("read|edit") && !pattern.equals("*");
    return new Rule(
        FIRST_NAMES.getOrDefault(tool, tool), pattern, effect.equals("deny") || guardsFiles);
  }

  /** This, overridden by a later layer. */
  AgentProfile then(AgentProfile later) {
    return new AgentProfile(
        later.prompt.or(() -> prompt),
        later.model.or(() -> model),
        Stream.concat(rules.stream(), later.rules.stream()).toList());
  }

  List<Rule> rulesOf(String tool) {
    return rules.stream().filter(rule -> matches(rule.tool, tool)).toList();
  }

  /** Whether the last rule about this use of a tool denies it. */
  boolean denies(String tool, String subject) {
    return rulesOf(tool).stream()
        .filter(rule -> matches(rule.pattern, subject))
        .reduce((earlier, later) -> later)
        .filter(Rule::denies)
        .isPresent();
  }

  /** Whether the last rule about a tool denies every use of it. */
  boolean switchesOff(String tool) {
    return rulesOf(tool).stream()
        .reduce((earlier, later) -> later)
        .filter(rule -> rule.denies && rule.pattern.equals("*"))
        .isPresent();
  }

  /** OpenCode's wildcards, in time that is at most the product of the lengths. */
  static boolean matches(String pattern, String text) {
    String regex = Pattern.quote(pattern).replace("?", "\\E.\\Q");
    int last = regex.lastIndexOf('*');
    if (last >= 0) {
      // Each part between two stars takes its first place, so that nothing is tried twice.
      regex =
          "(?>"
              + regex.substring(0, last).replace("*", "\\E)(?>.*?\\Q")
              + "\\E).*\\Q"
              + regex.substring(last + 1);
    }
    return text.matches("(?s)" + regex);
  }
}
