package dev.agentcli.engines.gemini;

import dev.agentcli.Access;
import dev.agentcli.Failure;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.acp.PathScope;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/** The links in the directories, which commands can add to while a process runs. */
final class GeminiLinks {
  private final Request request;
  private final Function<Probes, Optional<Path>> wayOut;
  private final PathScope scope;

  GeminiLinks(Plan plan, GeminiSettings settings, Function<Probes, Optional<Path>> wayOut) {
    request = plan.request();
    this.wayOut = wayOut;
    scope =
        new PathScope(request, "\\.gemini|\\.agents", List.of(settings.folder()), plan.probes());
  }

  void examine(ToolCall call, Out out, Consumer<Out> then) {
    scope.examine(call, out, then);
  }

  boolean mayWrite(ToolCall call) {
    return scope.mayWrite(call);
  }

  boolean areCurrent(Probes probes) {
    return wayOut.apply(probes).isEmpty();
  }

  void afterCommand(Out out, Consumer<Out> then) {
    if (request.access() != Access.WORKSPACE_WRITE) {
      then.accept(out);
      return;
    }
    out.probe(
        wayOut,
        (found, later) -> {
          if (found.isEmpty()) {
            then.accept(later);
          } else {
            later.abort(
                Failure.of(
                    Failure.Kind.PERMISSION_DENIED,
                    "A command made %s a link out of the repository, which Gemini CLI would load as instructions"
                        .formatted(PathText.of(found.get()))));
          }
        });
  }
}
