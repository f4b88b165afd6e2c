package dev.agentcli.testkit;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Usage;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.PromptText;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import dev.agentcli.testkit.internal.Exit;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** A small engine that keeps the contract, unless it is given a flaw. */
final class AcmeEngine implements Engine {
  /** Each with the number of the rule that it breaks. */
  enum Flaw {
    NONE(0),
    PATH_AS_EXECUTABLE_NAME(1),
    ERROR_TAKEN_AS_ANSWER(2),
    STATE_ACROSS_TURNS(3),
    ABORTS_ON_UNKNOWN(4),
    DROPS_UNKNOWN(5),
    FAILS_ON_STDERR(6),
    TRUSTS_EXIT_ZERO(7),
    SHRUGS_AT_LOSS(8),
    NEEDS_A_FIELD(9),
    READS_ERRORS_IN_TEXT(10),
    PROMPT_AS_ARGUMENT(11),
    NO_DIRECTORY(12),
    IGNORES_MODEL(13),
    IGNORES_SESSION(14),
    IGNORES_ACCESS(13),
    IGNORES_HOST_TOOLS(15),
    IGNORES_SERVERS(15),
    SERVERS_AS_ARGUMENTS(15),
    IGNORES_ARGUMENTS(16),
    COMMAND_AS_TYPED(17),
    COMMAND_IN_JSON(17),
    COMMAND_AFTER_SPACE(17);

    final int rule;

    Flaw(int rule) {
      this.rule = rule;
    }
  }

  private static final String START =
      """
      {"probe":["--version"]}
      {"out":"1.0\\n"}
      {"exit":0}
      {"turn":["run","--no-write"]}
      {"in":"Hi"}
      {"eof":true}
      {"out":{"type":"start","id":"s1","cwd":"/workspace"}}
      """;

  static final String ANSWER =
      """
      {"fixture":1,"engine":"acme","origin":"authored","outcome":"COMPLETED","text":"Grüße"}
      """
          + START
          + """
          {"out":{"type":"text","text":"Looking"}}
          {"at":400,"out":{"type":"text","text":"Grüße"}}
          {"out":{"type":"done","tokens":5}}
          {"exit":0}
          """;

  static final String ERROR =
      """
      {"fixture":1,"engine":"acme","origin":"authored","outcome":"FAILED","failure":"PROVIDER_ERROR"}
      """
          + START
          + """
          {"out":{"type":"error","text":"Overloaded"}}
          {"exit":1}
          """;

  private final Flaw flaw;
  private final Supplier<Protocol> protocols;
  private final AtomicInteger turns = new AtomicInteger();

  AcmeEngine(Flaw flaw) {
    this.flaw = flaw;
    protocols = () -> new Lines();
  }

  AcmeEngine(Flaw flaw, Supplier<Protocol> protocols) {
    this.flaw = flaw;
    this.protocols = protocols;
  }

  @Override
  public Descriptor descriptor() {
    return Descriptor.of(
        "acme", "Acme", flaw == Flaw.PATH_AS_EXECUTABLE_NAME ? "bin/acme" : "acme");
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    String version =
        probes.run(Command.builder(executable).arguments("--version").build()).stdout();
    return new Installation(
        executable,
        version.strip(),
        Set.of(),
        Set.of(
            Capability.READ_ONLY,
            Capability.FULL,
            Capability.MODEL,
            Capability.RESUME,
            Capability.MCP_SERVERS,
            Capability.HOST_TOOLS,
            Capability.ARGUMENTS));
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    Command.Builder command = installation.command("run");
    if (request.access() == Access.READ_ONLY && flaw != Flaw.IGNORES_ACCESS) {
      command.arguments("--no-write");
    }
    if (flaw != Flaw.NO_DIRECTORY) {
      command.directory(request.directory());
    }
    if (flaw != Flaw.IGNORES_MODEL) {
      request.model().ifPresent(model -> command.arguments("--model", model));
    }
    if (flaw != Flaw.IGNORES_SESSION) {
      request.session().ifPresent(session -> command.arguments("--session", session.id()));
    }
    if (flaw == Flaw.PROMPT_AS_ARGUMENT) {
      command.arguments(request.prompt());
    }
    for (McpServer server :
        flaw == Flaw.IGNORES_HOST_TOOLS ? request.externalMcpServers() : request.mcpServers()) {
      String settings =
          server instanceof McpServer.Http http
              ? http.name() + http.headers()
              : flaw == Flaw.IGNORES_SERVERS
                  ? ""
                  : ((McpServer.Stdio) server).environment().toString();
      if (flaw == Flaw.SERVERS_AS_ARGUMENTS) {
        command.arguments(settings);
      } else {
        command.privateFile(server.name(), settings);
      }
    }
    if (flaw != Flaw.IGNORES_ARGUMENTS) {
      command.arguments(request.arguments());
    }
    return new Launch.Start(command.build(), "jsonl", protocols.get());
  }

  private final class Lines implements Protocol {
    private String answer = "";
    private Optional<Verdict> verdict = Optional.empty();

    @Override
    public void begin(Request request, Out out) {
      String prompt = request.prompt();
      out.send(
          switch (flaw) {
            case COMMAND_AS_TYPED -> prompt;
            case COMMAND_IN_JSON -> Json.object("parts", List.of(prompt)).toString();
            case COMMAND_AFTER_SPACE -> prompt.startsWith("/") ? "\u2060" + prompt : prompt;
            default -> PromptText.escaped(prompt, "/");
          });
      out.closeStdin();
    }

    @Override
    public void record(Json record, Out out) {
      String text = record.string("text");
      switch (record.string("type")) {
        case "start" -> out.session(record.string("id"));
        case "text" -> {
          answer = text;
          out.message(flaw == Flaw.STATE_ACROSS_TURNS ? text + turns.incrementAndGet() : text);
        }
        case "error" ->
            verdict =
                Optional.of(
                    flaw == Flaw.ERROR_TAKEN_AS_ANSWER
                        ? Verdict.completed(text)
                        : Verdict.failed(Failure.Kind.PROVIDER_ERROR, text));
        case "done" -> {
          OptionalLong tokens = record.integer("tokens");
          out.usage(
              Usage.of(0, flaw == Flaw.NEEDS_A_FIELD ? tokens.orElseThrow() : tokens.orElse(0)));
          verdict =
              Optional.of(
                  flaw == Flaw.READS_ERRORS_IN_TEXT && answer.contains("rate limit")
                      ? Verdict.failed(Failure.Kind.RATE_LIMITED, answer)
                      : Verdict.completed(answer));
        }
        default -> {
          if (flaw != Flaw.DROPS_UNKNOWN) {
            out.unknown();
          }
          if (flaw == Flaw.ABORTS_ON_UNKNOWN) {
            out.abort(Failure.of(Failure.Kind.PROTOCOL, "Unknown record"));
          }
        }
      }
    }

    @Override
    public boolean lost(Loss loss, Out out) {
      return flaw != Flaw.SHRUGS_AT_LOSS;
    }

    @Override
    public Verdict exited(Exit exit, Out out) {
      if (flaw == Flaw.FAILS_ON_STDERR && !exit.stderr().isEmpty()) {
        return Verdict.failed(Failure.Kind.CLI_ERROR, exit.stderr());
      }
      boolean trusting = flaw == Flaw.TRUSTS_EXIT_ZERO && exit.status().isSuccess();
      return verdict.orElseGet(() -> trusting ? Verdict.completed(answer) : exit.withoutEvidence());
    }
  }
}
