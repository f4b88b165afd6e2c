package dev.agentcli.testkit.internal.cli.gemini;

import static dev.agentcli.testkit.internal.cli.Wire.text;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Json;
import dev.agentcli.spi.HostServer;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.FakeCli;
import dev.agentcli.testkit.internal.cli.HomeFiles;
import dev.agentcli.testkit.internal.cli.HostClient;
import dev.agentcli.testkit.internal.cli.HostToolCalls;
import java.net.URI;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The script that a host puts in the place of bash where Gemini CLI drops MCP servers. The fake
 * makes that script's request itself, and has the host play the command.
 */
record GeminiBash(FakeCli cli, URI url, String authorization) {
  private static final Pattern PRELOAD = Pattern.compile("--require \"([^\"]*)preload\\.cjs\"$");
  private static final Pattern REQUEST =
      Pattern.compile("'POST (\\S+) [^']*' 'Host: ([^']*)' 'Authorization: ([^']*)'");

  /** Leaves the proof that the host's preloaded script would, if there is one. */
  static Optional<GeminiBash> install(FakeCli cli) {
    Matcher preload = PRELOAD.matcher(cli.process.environment().getOrDefault("NODE_OPTIONS", ""));
    if (!preload.find()) {
      return Optional.empty();
    }
    String folder = preload.group(1);
    HomeFiles.append(cli.resolve(folder + "proof"), "");
    return REQUEST
        .matcher(cli.read(folder + "bin/bash"))
        .results()
        .findFirst()
        .map(
            request ->
                new GeminiBash(
                    cli,
                    URI.create("http://" + request.group(2) + request.group(1)),
                    request.group(3)));
  }

  /** The command with the output and the exit code that the host gave it. */
  Action.Shell run(Action.Shell shell, boolean risky) throws InterruptedException {
    Json body =
        Json.object("_meta", Json.object(HostServer.PLAYED, HostToolCalls.played(shell, risky)));
    String[] end =
        text(cli.await(HostClient.post(url, Map.of("Authorization", authorization), body)), "end")
            .orElse("126 ")
            .split(" ", 2);
    String output = new String(HexFormat.of().withPrefix("%").parseHex(end[1]), UTF_8);
    return new Action.Shell(shell.command(), output, Integer.parseInt(end[0]));
  }
}
