package dev.agentcli.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * A host tool that does nothing, as timed by a real process that calls it over the loopback server.
 * That is the slower of the two ways to a tool.
 */
final class ToolRoundTrip implements Engine, Protocol {
  private static final int WARM_UP = 200;
  private static final int CALLS = 2000;

  record Lookup(String id) {}

  private final List<String> java = Jvm.command(ToolRoundTrip.class);

  private ToolRoundTrip() {}

  static Samples measure() throws IOException {
    ToolRoundTrip engine = new ToolRoundTrip();
    try (Scratch directory = Scratch.create()) {
      String times =
          Agent.builder(engine)
              .executable(Path.of(engine.java.get(0)))
              .directory(directory.path())
              .tool(
                  HostTool.of(
                      "find", "Finds it", Lookup.class, in -> new Lookup("found " + in.id())))
              .build()
              .run("Go")
              .text();
      return new Samples(
          Json.parse(times).list().stream().map(time -> Long.valueOf(time.toString())).toList());
    }
  }

  @Override
  public Descriptor descriptor() {
    return Descriptor.of("caller", "A caller of tools", "java");
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    return new Installation(
        executable, "", Set.of(), Set.of(Capability.READ_ONLY, Capability.HOST_TOOLS));
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    return new Launch.Start(
        installation.command().arguments(java.subList(1, java.size())).build(), "mcp", this);
  }

  @Override
  public void begin(Request request, Out out) {
    McpServer.Http server = request.hostServer().toolServer();
    out.send(Json.object("url", server.url().toString(), "headers", server.headers()).toString());
    out.closeStdin();
  }

  @Override
  public void record(Json record, Out out) {
    out.message(record.get("nanos").toString());
    out.completed();
  }

  /** The process that calls. */
  public static void main(String[] arguments) throws IOException {
    Json server = Json.parse(new String(System.in.readAllBytes(), UTF_8));
    List<Long> nanos = new ArrayList<>();
    for (int id = 0; id < WARM_UP + CALLS; id++) {
      Json params = Json.object("name", "find", "arguments", Json.object("id", "T-" + id));
      Json call = Json.object("jsonrpc", "2.0", "id", id, "method", "tools/call", "params", params);
      long start = System.nanoTime();
      String response = post(server, call);
      nanos.add(System.nanoTime() - start);
      if (!response.contains("found T-" + id)) {
        throw new IllegalStateException("The tool did not answer: " + response);
      }
    }
    System.out.println(Json.object("nanos", nanos.subList(WARM_UP, nanos.size())));
  }

  private static String post(Json server, Json body) throws IOException {
    HttpURLConnection http =
        (HttpURLConnection) URI.create(server.string("url")).toURL().openConnection();
    server
        .get("headers")
        .fields()
        .forEach((name, value) -> http.setRequestProperty(name, value.string()));
    http.setDoOutput(true);
    http.getOutputStream().write(body.toString().getBytes(UTF_8));
    try (InputStream in = http.getInputStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
