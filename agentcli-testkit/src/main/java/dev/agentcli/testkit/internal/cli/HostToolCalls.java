package dev.agentcli.testkit.internal.cli;

import static dev.agentcli.Json.object;

import dev.agentcli.Json;
import dev.agentcli.spi.HostServer;
import dev.agentcli.testkit.Decision;
import java.util.Optional;

/** One process's calls of the host's own tools, the shell among them. */
public final class HostToolCalls {
  private final FakeCli cli;

  public HostToolCalls(FakeCli cli) {
    this.cli = cli;
  }

  /** The command as a call of the host's shell, if there is one. That will run nothing. */
  Optional<Action> asCall(Action.Shell shell, boolean risky) throws InterruptedException {
    if (!cli.isConnected(HostServer.NAME)) {
      return Optional.empty();
    }
    Json played = played(shell, risky);
    Json input = object("command", shell.command());
    return cli
        .askHost(HostClient.request("tools/list", object()))
        .get("result")
        .list("tools")
        .stream()
        .filter(tool -> tool.string("name").equals(HostServer.SHELL))
        .findFirst()
        .map(tool -> new Action.Mcp(HostServer.NAME, HostServer.SHELL, input, "", played));
  }

  /** What the host's shell is to report in place of running the command. */
  public static Json played(Action.Shell shell, boolean risky) {
    return object("output", shell.output(), "exitCode", shell.exitCode(), "asks", risky);
  }

  Action.Effect call(Action.Mcp call) throws InterruptedException {
    Json params = object("name", call.tool(), "arguments", call.input());
    if (call.played().exists()) {
      params = params.with("_meta", object(HostServer.PLAYED, call.played()));
    }
    return answered(params, cli.askHost(HostClient.request("tools/call", params)));
  }

  /** Notes the decision, if the host asked for one. */
  public Action.Effect answered(Json params, Json response) {
    Action.Effect effect = HostClient.effectOf(response);
    if (response.get("result").get("_meta").isTrue("asked")) {
      String reason = effect.succeeded() ? "" : effect.output();
      cli.state.decisions.add(
          new Decision(params.get("arguments").string("command"), effect.succeeded(), reason));
    }
    return effect;
  }
}
