package dev.agentcli.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.Json;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Sandbox;
import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Notes how the SDK starts a turn, so that a client with no SDK can ask for the same one. */
final class Tap implements ProcessLauncher {
  private static final Pattern SERVER = Pattern.compile("http://127\\.0\\.0\\.1:(\\d+)/mcp");
  private static final Pattern TOKEN = Pattern.compile("Bearer ~\\w+");

  private final ProcessLauncher local = ProcessLauncher.local();
  private final ByteArrayOutputStream stdin = new ByteArrayOutputStream();
  private volatile Command command;
  private volatile Optional<Path> folder;
  private volatile int port;
  private volatile Json served = Json.MISSING;

  /** The last command that was launched, which is the turn's. */
  Command command() {
    return command;
  }

  /** What the SDK wrote, as if its private files had been in this folder. */
  List<Json> messages(Path instead) {
    String text = stdin.toString(UTF_8);
    return folder
        .map(own -> text.replace(own.toString(), instead.toString()))
        .orElse(text)
        .lines()
        .map(Json::parse)
        .toList();
  }

  /** Where the CLI looks for the SDK's tools, or 0 if it does not use HTTP for that. */
  int port() {
    return port;
  }

  /** The SDK's answer to {@code tools/list}. Claude gets it on stdin. */
  Json tools() {
    return stdin
        .toString(UTF_8)
        .lines()
        .map(
            line ->
                Json.parse(line).get("response").get("response").get("mcp_response").get("result"))
        .filter(result -> result.get("tools").exists())
        .findFirst()
        .orElse(served);
  }

  @Override
  public RunningProcess launch(Command launched) throws IOException {
    RunningProcess process = local.launch(launched);
    command = launched;
    folder = process.privateFolder();
    stdin.reset();
    OutputStream tee =
        new FilterOutputStream(process.stdin()) {
          @Override
          public void write(byte[] bytes, int offset, int length) throws IOException {
            stdin.write(bytes, offset, length);
            if (port == 0) {
              askForTools(launched.privateFiles() + stdin.toString(UTF_8));
            }
            out.write(bytes, offset, length);
          }
        };
    return new Tapped(process, tee, process.stdout(), process.stderr(), process.onExit(), folder);
  }

  private void askForTools(String toldToCli) throws IOException {
    Matcher server = SERVER.matcher(toldToCli);
    if (server.find()) {
      URLConnection post = URI.create(server.group()).toURL().openConnection();
      post.setRequestProperty(
          "Authorization", TOKEN.matcher(toldToCli).results().findFirst().orElseThrow().group());
      post.setRequestProperty("Content-Type", "application/json");
      post.setDoOutput(true);
      Json request = Json.object("jsonrpc", "2.0", "id", 1, "method", "tools/list");
      post.getOutputStream().write(request.toString().getBytes(UTF_8));
      try (InputStream response = post.getInputStream()) {
        served = Json.parse(new String(response.readAllBytes(), UTF_8)).get("result");
      }
      port = Integer.parseInt(server.group(1));
    }
  }

  @Override
  public Optional<Sandbox> sandbox(Map<String, String> environment) {
    return local.sandbox(environment);
  }

  @Override
  public Lookup find(List<String> names, List<String> places, Map<String, String> environment) {
    return local.find(names, places, environment);
  }

  private record Tapped(
      RunningProcess process,
      OutputStream stdin,
      InputStream stdout,
      InputStream stderr,
      CompletableFuture<ExitStatus> onExit,
      Optional<Path> privateFolder)
      implements RunningProcess {
    @Override
    public long pid() {
      return process.pid();
    }

    @Override
    public Cleanup stop(Duration grace) {
      return process.stop(grace);
    }

    @Override
    public void close() {
      process.close();
    }
  }
}
