package dev.agentcli.testkit.internal.cli.codex;

import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.strings;

import dev.agentcli.Json;
import dev.agentcli.Quota;
import dev.agentcli.testkit.internal.cli.ChatWire;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The parts of a chat, as Codex's {@code app-server} says them. */
final class CodexChat implements ChatWire {
  private static final List<String> WINDOWS = List.of("primary", "secondary");

  private final CodexAppServer cli;

  CodexChat(CodexAppServer cli) {
    this.cli = cli;
  }

  @Override
  public boolean isSteering(Json message) {
    return message.string("method").equals("turn/steer");
  }

  @Override
  public String takeSteering(Json message) {
    Json params = message.get("params");
    cli.print(
        json("{'id':$,'result':{'turnId':$}}", message.get("id"), params.get("expectedTurnId")));
    cli.wholeItem(
        json(
            "{'type':'userMessage','clientId':$,'content':$}",
            params.get("clientUserMessageId"),
            params.get("input")));
    return params.list("input").stream()
        .map(part -> part.string("text"))
        .collect(Collectors.joining());
  }

  @Override
  public Optional<String> ask(String question, List<String> choices) throws InterruptedException {
    if (!cli.mayAskTheUser()) {
      return Optional.empty();
    }
    List<Json> options =
        choices.stream().map(label -> json("{'label':$,'description':''}", label)).toList();
    Json params =
        json(
            "{'itemId':$,'questions':[{'id':'q','header':'','question':$,'options':$}]}",
            cli.nextId("call_"),
            question,
            options);
    Json answer = cli.call(cli.request("item/tool/requestUserInput", cli.inTurn(params)));
    cli.reportUsage(false);
    return Optional.of(
        String.join(", ", strings(answer.get("result").get("answers").get("q").list("answers"))));
  }

  @Override
  public void compacted() {
    cli.wholeItem(json("{'type':'contextCompaction'}"));
  }

  @Override
  public void quota(List<Quota> windows) {
    Json limits = json("{'limitId':'codex'}");
    for (int at = 0; at < Math.min(windows.size(), WINDOWS.size()); at++) {
      Quota window = windows.get(at);
      limits =
          limits.with(
              WINDOWS.get(at),
              json(
                  "{'usedPercent':$,'windowDurationMins':$,'resetsAt':$}",
                  window.used() * 100,
                  window.window().map(Duration::toMinutes),
                  window.resetsAt().map(Instant::getEpochSecond)));
    }
    cli.announce("account/rateLimits/updated", Json.object("rateLimits", limits));
  }
}
