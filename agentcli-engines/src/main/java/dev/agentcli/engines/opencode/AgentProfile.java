package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.Records;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What a confined turn keeps of an agent, or of the top level of a configuration. It reads both
 * versions' forms, as they are written in files and as the CLI prints them.
 *
 * @param model as provider/model
 */
record AgentProfile(Optional<String> prompt, Optional<String> model, List<Rule> rules) {
  static final AgentProfile NONE = new AgentProfile(Optional.empty(), Optional.empty(), List.of());

  /** One permission rule. The tool may be "*". */
  record Rule(String tool, String pattern, boolean denies) {}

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
                rules.add(
                    new Rule(
                        tool.matches("write|patch") ? "edit" : tool,
                        "*",
                        enabled.equals(Json.of(false)))));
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

  private static Rule rule(String tool, String pattern, String effect) {
    // The level answers a question about a whole tool, but not one about certain files.
    boolean guardsFiles = effect.equals("ask") && tool.matches("read|edit") && !pattern.equals("*");
    return new Rule(tool, pattern, effect.equals("deny") || guardsFiles);
  }

  /** This, overridden by a later layer. */
  AgentProfile then(AgentProfile later) {
    return new AgentProfile(
        later.prompt.or(() -> prompt),
        later.model.or(() -> model),
        Stream.concat(rules.stream(), later.rules.stream()).toList());
  }

  /**
   * The patterns that stay denied to a tool. The last matching rule wins, so a later "*" resets.
   */
  Set<String> denied(String tool) {
    Set<String> denied = new LinkedHashSet<>();
    for (Rule rule : rules) {
      if (!rule.tool.equals(tool) && !rule.tool.equals("*")) {
        continue;
      }
      if (rule.denies) {
        denied.add(rule.pattern);
      } else if (rule.pattern.equals("*")) {
        denied.clear();
      } else {
        denied.remove(rule.pattern);
      }
    }
    return denied;
  }
}
