package dev.agentcli.engines;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.ExitStatus;
import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Sandbox;
import dev.agentcli.testkit.internal.MemoryProcess;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Stream;

/** An ACP agent in memory, behind the real loop. It reacts to each message with given lines. */
final class AcpPeer implements ProcessLauncher {
  /** Among the lines, ends the process. */
  static final String EXIT = "exit";

  private static final String HELP =
      " --acp --allowed-mcp-server-names --policy --extensions --skip-trust --approval-mode --include-directories --allow-all --additional-mcp-config"
          + " --available-tools --disable-mcp-server --disable-builtin-mcps --disallow-temp-dir";

  final List<Json> received = new CopyOnWriteArrayList<>();
  final List<Command> commands = new CopyOnWriteArrayList<>();
  private final Map<String, Function<Json, List<String>>> reactions = new ConcurrentHashMap<>();
  private volatile MemoryProcess last;
  volatile String configuredServers = "{}";
  volatile String version = "1.0.102";

  /** What the loop finds for the commands that it runs itself. */
  volatile Optional<Sandbox> sandbox = Optional.empty();

  AcpPeer() {
    on("initialize", "=> {'protocolVersion':1,'agentCapabilities':{'loadSession':true}}");
    on("session/new", "=> {'sessionId':'s1'}");
    on("session/cancel", "=> {'stopReason':'cancelled'}");
  }

  /**
   * Reacts to a method, or with "" to any response. Lines use single quotes; "=> RESULT" and "=!
   * ERROR" answer the last request.
   */
  AcpPeer on(String method, String... lines) {
    return on(method, message -> Stream.of(lines).map(this::expand).toList());
  }

  /** Reacts with exact lines. */
  AcpPeer on(String method, Function<Json, List<String>> reaction) {
    reactions.put(method, reaction);
    return this;
  }

  String expand(String line) {
    Json id =
        received.stream()
            .filter(JsonRpc::isRequest)
            .reduce(Json.MISSING, (earlier, later) -> later)
            .get("id");
    return line.replaceFirst("^=> (.*)", "{'id':" + id + ",'result':$1}")
        .replaceFirst("^=! (.*)", "{'id':" + id + ",'error':$1}")
        .replace('\'', '"');
  }

  static String update(String type, String fields) {
    return "{'method':'session/update','params':{'sessionId':'s1','update':{'sessionUpdate':'%s',%s}}}"
        .formatted(type, fields);
  }

  static String chunk(String id, String text) {
    return update(
        "agent_message_chunk", "'messageId':'" + id + "','content':{'text':'" + text + "'}");
  }

  /** Has the last process print a line unasked, and waits until the line has been handled. */
  void interject(String line) {
    CompletableFuture<Json> rejected = new CompletableFuture<>();
    on("", answer -> rejected.complete(answer) ? List.of() : List.of(EXIT));
    print(last, List.of(expand(line), expand("{'id':'after','method':'unknown'}")));
    rejected.join();
  }

  List<Json> received(String method) {
    return received.stream().filter(message -> message.string("method").equals(method)).toList();
  }

  Agent.Builder agent(Engine engine, Path directory) {
    return Agent.builder(engine)
        .launcher(this)
        .directory(directory)
        .access(Access.AS_CONFIGURED)
        .cleanEnvironment()
        .environment("HOME", directory.toString())
        .environment("USERPROFILE", directory.toString());
  }

  @Override
  public Lookup find(List<String> names, List<String> places, Map<String, String> environment) {
    return new Lookup(Optional.of(Path.of(names.get(0)).toAbsolutePath()), List.of());
  }

  @Override
  public Optional<Sandbox> sandbox(Map<String, String> environment) {
    return sandbox;
  }

  @Override
  public RunningProcess launch(Command command) {
    MemoryProcess process = new MemoryProcess(command);
    if (!command.arguments().contains("--acp")) {
      boolean lists = command.arguments().contains("--json");
      print(
          process,
          List.of(lists ? "{\"mcpServers\":" + configuredServers + "}" : version + HELP, EXIT));
      return process;
    }
    commands.add(command);
    last = process;
    return process.running(this::react);
  }

  private int react(MemoryProcess process) throws InterruptedException {
    for (Optional<String> line = process.readLine(); line.isPresent(); line = process.readLine()) {
      Json message = Json.parse(line.get());
      received.add(message);
      print(
          process,
          reactions.getOrDefault(message.string("method"), any -> List.of()).apply(message));
    }
    return 0;
  }

  private static void print(MemoryProcess process, List<String> lines) {
    for (String line : lines) {
      if (line.equals(EXIT)) {
        process.end(ExitStatus.exited(0));
      } else {
        process.println(line);
      }
    }
  }
}
