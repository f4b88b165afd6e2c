package dev.agentcli.internal.event;

import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.internal.io.Secrets;

/**
 * Masks the secrets in an event's fields. A secret may span deltas, so {@link TextLog} masks those.
 */
record EventMask(Secrets secrets, Json maskedRecord) {
  Event apply(Event event) {
    if (event instanceof Event.ToolStarted tool) {
      return new Event.ToolStarted(mask(tool.call()), tool.parent(), mask(tool.raw()));
    } else if (event instanceof Event.ToolDecided tool) {
      return new Event.ToolDecided(
          mask(tool.call()),
          tool.decider(),
          mask(tool.decision()),
          tool.parent(),
          mask(tool.raw()));
    } else if (event instanceof Event.ToolOutput tool) {
      return new Event.ToolOutput(tool.id(), mask(tool.text()), tool.parent(), mask(tool.raw()));
    } else if (event instanceof Event.ToolFinished tool) {
      return new Event.ToolFinished(
          tool.id(),
          tool.kind(),
          mask(tool.name()),
          tool.status(),
          mask(tool.output()),
          tool.exitCode(),
          tool.parent(),
          mask(tool.raw()));
    } else if (event instanceof Event.Message said) {
      return new Event.Message(said.id(), mask(said.text()), said.parent(), mask(said.raw()));
    } else if (event instanceof Event.UserMessage said) {
      return new Event.UserMessage(said.id(), mask(said.text()), mask(said.raw()));
    } else if (event instanceof Event.Reasoning said) {
      return new Event.Reasoning(said.id(), mask(said.text()), said.parent(), mask(said.raw()));
    } else if (event instanceof Event.FileChanged file) {
      return new Event.FileChanged(
          mask(file.path()), file.change(), file.parent(), mask(file.raw()));
    } else if (event instanceof Event.Plan plan) {
      return new Event.Plan(
          plan.steps().stream()
              .map(step -> new Event.Plan.Step(mask(step.text()), step.done()))
              .toList(),
          plan.parent(),
          mask(plan.raw()));
    } else if (event instanceof Event.Retry retry) {
      return new Event.Retry(mask(retry.reason()), retry.delay(), mask(retry.raw()));
    } else if (event instanceof Event.Warning warning) {
      return new Event.Warning(mask(warning.message()), mask(warning.raw()));
    } else if (event instanceof Event.StderrLine line) {
      return new Event.StderrLine(mask(line.line()));
    } else if (event instanceof Event.Unknown unknown) {
      return new Event.Unknown(mask(unknown.raw()));
    }
    return event;
  }

  private ToolCall mask(ToolCall call) {
    return new ToolCall(
        call.id(),
        call.kind(),
        // An ACP agent's name for a call may be its command.
        mask(call.name()),
        call.command().map(this::mask),
        call.paths().stream().map(this::mask).toList(),
        mask(call.input()));
  }

  private ToolDecision mask(ToolDecision decision) {
    return decision.isDenied()
        ? ToolDecision.deny(mask(decision.reason()))
        : decision.input().map(this::mask).map(ToolDecision::proceed).orElse(decision);
  }

  private String mask(String text) {
    return secrets.mask(text);
  }

  private Json mask(Json json) {
    return json.equals(maskedRecord) ? json : secrets.mask(json);
  }
}
