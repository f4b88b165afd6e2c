package dev.agentcli.engines.gemini;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.acp.AcpPolicy;
import dev.agentcli.engines.acp.AcpSession;
import dev.agentcli.engines.acp.PathScope;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** What we ask of Gemini CLI, and what we allow it. */
final class GeminiPolicy implements AcpPolicy {
  private final Request first;
  private final PathScope scope;
  private final Predicate<Probes> isCurrent;
  private final boolean reloads;
  private final GeminiDialect decoder;
  private final String instructions;

  GeminiPolicy(
      Request first,
      PathScope scope,
      Predicate<Probes> isCurrent,
      boolean reloads,
      GeminiDialect decoder,
      String instructions) {
    this.first = first;
    this.scope = scope;
    this.isCurrent = isCurrent;
    this.reloads = reloads;
    this.decoder = decoder;
    this.instructions = instructions;
  }

  @Override
  public boolean accepts(Request next, Probes probes) {
    return isCurrent.test(probes);
  }

  /** The model is a flag, and the session reports an alias by the name that it stands for. */
  @Override
  public List<Choice> choices(Request request) {
    return List.of();
  }

  @Override
  public void prepare(AcpSession session, Out out, Consumer<Out> ready) {
    if (reloads && first.session().isEmpty()) {
      session.reload(first, out, ready);
    } else {
      ready.accept(out);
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
    return instructions;
  }

  @Override
  public Decision decide(ToolCall call, Json params, Request request) {
    // At a confined level our policy allows host tools, so only a rule of the user's asks.
    boolean isHosts =
        !request.access().isConfined()
            && request.hostTools().stream().map(GeminiTools::nameOf).anyMatch(call.name()::equals);
    return isHosts || scope.mayWrite(call)
        ? Decision.ALLOW
        : AcpPolicy.super.decide(call, params, request);
  }
}
