package dev.agentcli.engines.gemini;

import dev.agentcli.Capability;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.acp.AcpPolicy;
import dev.agentcli.engines.acp.AcpSession;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What we ask of Gemini CLI, and what we allow it. */
final class GeminiPolicy implements AcpPolicy {
  private final Request first;
  private final GeminiLinks links;
  private final Optional<GeminiShell> shell;
  private final boolean reloads;
  private final GeminiDialect decoder;
  private final String instructions;
  private boolean switched;

  GeminiPolicy(
      Request first,
      GeminiLinks links,
      Optional<GeminiShell> shell,
      boolean reloads,
      GeminiDialect decoder,
      String instructions) {
    this.first = first;
    this.links = links;
    this.shell = shell;
    this.reloads = reloads;
    this.decoder = decoder;
    this.instructions = instructions;
  }

  @Override
  public boolean accepts(Request next, Probes probes) {
    return links.areCurrent(probes);
  }

  /** The first model is a flag, and the session reports an alias by the name that it stands for. */
  @Override
  public List<Choice> choices(Request request) {
    switched |= !request.model().equals(first.model());
    return request.model().filter(model -> switched).map(Choice::model).stream().toList();
  }

  @Override
  public Set<Capability> switches() {
    return Set.of(Capability.MODEL);
  }

  @Override
  public void prepare(AcpSession session, Out out, Consumer<Out> ready) {
    Consumer<Out> rest = shell.isPresent() ? later -> shell.get().prepare(later, ready) : ready;
    if (reloads && first.session().isEmpty()) {
      session.reload(first, out, rest);
    } else {
      rest.accept(out);
    }
  }

  @Override
  public void beforePrompt(AcpSession session, Out out, Consumer<Out> ready) {
    out.probe(
        probes ->
            probes
                .privateFile(GeminiRules.FILE)
                .map(PathText::of)
                .filter(path -> path.contains(",")),
        (split, later) -> {
          if (first.access().isConfined() && split.isPresent()) {
            later.abort(
                Failure.of(
                    Failure.Kind.CLI_ERROR,
                    "Gemini CLI cannot load its policy from a path with a comma. Choose another temporary directory than that of "
                        + split.get()));
          } else {
            decoder.beforePrompt(session.id(), later, ready);
          }
        });
  }

  @Override
  public String instructions() {
    return Stream.concat(shell.map(GeminiShell::instructions).stream(), Stream.of(instructions))
        .filter(text -> !text.isEmpty())
        .collect(Collectors.joining("\n\n"));
  }

  @Override
  public void beforeDecision(ToolCall call, Out out, Consumer<Out> ready) {
    if (call.kind() == ToolCall.Kind.SHELL && shell.isPresent()) {
      shell.get().check(out, ready);
    } else {
      links.examine(call, out, ready);
    }
  }

  @Override
  public Decision decide(ToolCall call, Json params, Request request) {
    if (call.kind() == ToolCall.Kind.SHELL && shell.filter(GeminiShell::isProved).isPresent()) {
      return shell.get().decide(call, params.get("toolCall"));
    }
    // At a confined level our policy allows host tools, so only a rule of the user's asks.
    boolean isHosts =
        !request.access().isConfined()
            && request.hostTools().stream()
                .map(tool -> GeminiTools.nameOf(tool.name()))
                .anyMatch(call.name()::equals);
    return isHosts || links.mayWrite(call)
        ? Decision.ALLOW
        : AcpPolicy.super.decide(call, params, request);
  }

  @Override
  public void called(String name, Json body, Consumer<Json> reply, Out out) {
    shell.ifPresentOrElse(road -> road.called(body, reply, out), () -> reply.accept(Json.object()));
  }

  @Override
  public void afterCommand(Out out, Consumer<Out> then) {
    links.afterCommand(out, then);
  }
}
