package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.Model;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.engines.common.inspect.Outputs;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What OpenCode is asked outside a turn: its models, its agents and where a session ran. */
final class OpenCodeQueries {
  /** A model, and whether it is known to take no images. */
  record Listed(Model model, boolean isBlind) {}

  /** Where a session began, and the agent that it last had, or "". */
  record Stored(Path directory, String agent) {}

  private static final Pattern SESSION_ID = Pattern.compile("ses[\\w-]*");
  private static final Pattern VERBOSE_MODEL =
      Pattern.compile("^(\\S+/.+)\\R(\\{$[\\s\\S]*?^\\})", Pattern.MULTILINE);
  private static final int ATTEMPTS = 4;

  private final Installation installation;
  private final Major major;
  private final Probes probes;
  private final Json hostConfig;

  OpenCodeQueries(Installation installation, Probes probes, Json hostConfig) {
    this.hostConfig = hostConfig;
    this.installation = installation;
    this.probes = probes;
    major = Major.of(installation);
  }

  List<Listed> models() {
    if (major == Major.V2) {
      return Outputs.json(ask(quiet("api", "GET", "/api/model")), "list OpenCode's models")
          .list("data")
          .stream()
          .filter(model -> !model.isFalse("enabled"))
          .map(
              model -> {
                List<String> input = Records.strings(model.get("capabilities").list("input"));
                return new Listed(
                    new Model(
                        model.string("providerID") + "/" + model.string("id"),
                        model.string("name"),
                        model.list("variants").stream()
                            .map(variant -> variant.string("id"))
                            .toList()),
                    !input.isEmpty() && !input.contains("image"));
              })
          .toList();
    }
    Probes.Output output = ask(quiet("models", "--verbose"));
    if (!output.status().isSuccess()) {
      throw Outputs.failure(output, "list OpenCode's models");
    }
    return VERBOSE_MODEL
        .matcher(output.stdout())
        .results()
        .map(
            entry -> {
              Json model = Json.parse(entry.group(2));
              return new Listed(
                  new Model(
                      entry.group(1),
                      model.string("name"),
                      List.copyOf(model.get("variants").fields().keySet())),
                  model.get("capabilities").get("input").isFalse("image"));
            })
        .toList();
  }

  /** As {@link #agent(String, UnaryOperator)}, for a built-in agent or the user's own. */
  AgentProfile userAgent(String name) {
    return agent(name, this::silence);
  }

  /** As {@link #userAgent}, with the agents of this directory's repository. */
  AgentProfile agent(String name, Path directory) {
    return agent(name, probe -> in(directory, probe));
  }

  private Command.Builder in(Path directory, Command.Builder command) {
    new RunConfig(probes, hostConfig).applyTo(command);
    return command.directory(directory);
  }

  /**
   * The agent as OpenCode resolves it.
   *
   * @throws RequestRefusedException if there is none of this name that can run a turn
   */
  private AgentProfile agent(String name, UnaryOperator<Command.Builder> where) {
    if (name.isBlank() || name.startsWith("-") || name.chars().anyMatch(Character::isISOControl)) {
      throw new RequestRefusedException("An OpenCode agent cannot be named " + Json.of(name));
    }
    Json agent;
    if (major == Major.V1) {
      Probes.Output output = ask(where.apply(Major.command(installation, "debug", "agent", name)));
      agent =
          output.stderr().contains("not found")
              ? Json.MISSING
              : Outputs.json(output, "look up the OpenCode agent '" + name + "'");
    } else {
      agent =
          agents(where)
              .filter(listed -> listed.string("id").equals(name))
              .findFirst()
              .orElse(Json.MISSING);
    }
    if (!agent.exists() || agent.string("mode").equals("subagent")) {
      throw new RequestRefusedException("OpenCode has no primary agent '" + name + "'");
    }
    return AgentProfile.of(agent);
  }

  private Stream<Json> agents(UnaryOperator<Command.Builder> where) {
    Probes.Output output = ask(where.apply(Major.command(installation, "debug", "agents")));
    return Outputs.json(output, "list OpenCode's agents").list().stream();
  }

  /** The agent with which version 2 would begin a session here. It lists that one first. */
  Optional<String> defaultAgent(Path directory) {
    return agents(probe -> in(directory, probe))
        .filter(agent -> !agent.string("mode").equals("subagent") && !agent.isTrue("hidden"))
        .map(agent -> agent.string("id"))
        .findFirst();
  }

  /**
   * The session, unless it is known not to exist.
   *
   * @param mustAsk whether to spend a start of the CLI although the token names the directory
   */
  Optional<Stored> session(Session session, boolean mustAsk) {
    String id = session.id();
    String purpose = "look up the OpenCode session";
    if (!SESSION_ID.matcher(id).matches()) {
      return Optional.empty();
    } else if (!mustAsk && session.directory().isPresent()) {
      return Optional.of(new Stored(session.directory().get(), ""));
    } else if (major == Major.V1) {
      Probes.Output rows =
          ask(
              quiet(
                  "db", "select directory from session where id = '" + id + "'", "--format=json"));
      return Outputs.json(rows, purpose).list().stream()
          .map(row -> new Stored(PathText.parse(row.string("directory")), ""))
          .findFirst();
    }
    Probes.Output output = ask(quiet("api", "GET", "/api/session/" + id));
    if (Outputs.json(output).string("_tag").equals("SessionNotFoundError")) {
      return Optional.empty();
    }
    Json data = Outputs.json(output, purpose).get("data");
    return Optional.of(
        new Stored(PathText.parse(data.get("location").string("directory")), data.string("agent")));
  }

  /**
   * A question that starts none of the user's servers. By default it is asked in an empty folder.
   */
  private Command.Builder quiet(String... arguments) {
    return silence(Major.command(installation, arguments));
  }

  Command.Builder silence(Command.Builder command) {
    RunConfig config = new RunConfig(probes, hostConfig);
    OpenCodeConfinement.switchOffServers(
        major, OpenCodeSettings.read(probes, hostConfig), config, command);
    config.applyTo(command);
    return command;
  }

  Probes.Output ask(String... arguments) {
    return ask(quiet(arguments));
  }

  private Probes.Output ask(Command.Builder question) {
    Command command = question.build();
    Probes.Output output = probes.run(command);
    for (int attempt = 1;
        attempt < ATTEMPTS
            && !output.status().isSuccess()
            && OpenCodeFailures.isFalseStart(output.stderr() + output.stdout());
        attempt++) {
      probes.pause(Duration.ofMillis(ThreadLocalRandom.current().nextLong(200, 1000L * attempt)));
      output = probes.run(command);
    }
    return output;
  }
}
