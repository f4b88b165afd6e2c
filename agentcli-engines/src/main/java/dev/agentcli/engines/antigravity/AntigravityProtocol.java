package dev.agentcli.engines.antigravity;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Antigravity's stream-json: one line in, and steps until a result. A bare result is taken too. */
final class AntigravityProtocol implements Protocol {
  /** A version that waits for input before its init must not be waited for in turn. */
  private static final Duration INIT_WAIT = Duration.ofSeconds(20);

  private final boolean resuming;
  private final AntigravitySteps steps;
  private final AntigravityVerdict verdict;
  private @Nullable String unsent;
  private String requestedId = "";
  private boolean ranCommand;
  private Json result = Json.MISSING;

  AntigravityProtocol(Request request, String input) {
    resuming = request.session().isPresent();
    verdict = new AntigravityVerdict(request.schema().isPresent());
    steps = new AntigravitySteps(new AntigravityTools(request));
    unsent = Json.object("event", "user", "message", Json.object("content", input)) + "\n";
  }

  @Override
  public void begin(Request request, Out out) {
    // An unknown conversation would run the prompt in a new one, so the id is checked first.
    if (resuming) {
      requestedId = request.session().orElseThrow().id();
      out.after(INIT_WAIT, this::sendPrompt);
    } else {
      sendPrompt(out);
    }
  }

  private void sendPrompt(Out out) {
    if (unsent != null) {
      out.send(unsent);
      out.closeStdin();
      unsent = null;
    }
  }

  @Override
  public void record(Json record, Out out) {
    String event = record.string("event");
    if (event.equals("init")) {
      session(record.string("conversation_id"), out);
      out.model(record.get("init").string("model"));
      ranCommand = !record.get("init").list("expanded_commands").isEmpty();
    } else if (event.equals("step_update")) {
      result = Json.MISSING;
      out.expectExit(false);
      steps.update(record.get("step_update"), out);
    } else if (event.equals("result")) {
      result(record.get("result"), out);
    } else if (event.isEmpty()
        && record.get("conversation_id").exists()
        && record.get("status").exists()) {
      result(record, out);
    } else {
      out.unknown();
    }
  }

  private void session(String id, Out out) {
    out.session(id);
    if (!id.isEmpty() && resuming && !id.equals(requestedId)) {
      unsent = null;
      out.closeStdin();
    }
    sendPrompt(out);
  }

  private void result(Json record, Out out) {
    result = record;
    session(record.string("conversation_id"), out);
    steps.turnEnded(record, resuming, out);
    out.expectExit(true);
  }

  @Override
  public void stderr(String line, Out out) {
    verdict.stderr(line);
    if (resuming && line.startsWith("warning: conversation") && line.contains("not found")) {
      unsent = null;
      out.abort(Failure.of(Failure.Kind.SESSION_NOT_FOUND, line));
    }
  }

  @Override
  public boolean lost(Loss loss, Out out) {
    boolean tool = loss.start().contains("\"step_type\":\"tool\"");
    if (!tool && loss.start().contains("\"step_update\"")) {
      steps.lost();
    }
    return !tool;
  }

  @Override
  public Verdict exited(Exit exit, Out out) {
    steps.flush(out);
    return verdict
        .of(result, steps.answer(), ranCommand, exit, out)
        .orElseGet(exit::withoutEvidence);
  }
}
