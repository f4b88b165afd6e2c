package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import java.util.stream.Stream;

/** An ACP agent in memory, behind the real loop. It reacts to each message with given lines. */
final class AcpPeer implements ProcessLauncher {
  /** Among the lines, ends the process. */
  static final String EXIT = "exit";

  private static final String HELP =
      "1.0.102 --acp --policy --extensions --skip-trust --approval-mode --include-directories --allow-all --additional-mcp-config";

  final List<Json> received = new CopyOnWriteArrayList<>();
  final List<Command> commands = new CopyOnWriteArrayList<>();
  private final Map<String, Function<Json, List<String>>> reactions = new ConcurrentHashMap<>();
  private volatile InMemory last;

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
    last.print(List.of(expand(line), expand("{'id':'after','method':'unknown'}")));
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
  public RunningProcess launch(Command command) {
    InMemory process = new InMemory();
    if (command.arguments().contains("--acp")) {
      commands.add(command);
      last = process;
    } else {
      process.print(List.of(HELP, EXIT));
    }
    return process;
  }

  private final class InMemory implements RunningProcess {
    private final BlockingQueue<byte[]> output = new LinkedBlockingQueue<>();
    private final CompletableFuture<ExitStatus> exit = new CompletableFuture<>();

    void print(List<String> lines) {
      lines.forEach(
          line -> output.add(line.equals(EXIT) ? new byte[0] : (line + "\n").getBytes(UTF_8)));
    }

    @Override
    public OutputStream stdin() {
      return new ByteArrayOutputStream() {
        @Override
        public synchronized void flush() {
          for (String line : toString(UTF_8).lines().toList()) {
            Json message = Json.parse(line);
            received.add(message);
            print(
                reactions.getOrDefault(message.string("method"), any -> List.of()).apply(message));
          }
          reset();
        }

        @Override
        public void close() {
          print(List.of(EXIT));
        }
      };
    }

    @Override
    public InputStream stdout() {
      return new InputStream() {
        private ByteArrayInputStream line = new ByteArrayInputStream(new byte[0]);
        private boolean ended;

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
          if (line.available() == 0 && !ended) {
            try {
              line = new ByteArrayInputStream(output.take());
            } catch (InterruptedException e) {
              throw new IOException(e);
            }
            ended = line.available() == 0;
          }
          if (ended) {
            exit.complete(ExitStatus.exited(0));
          }
          return line.read(bytes, offset, length);
        }

        @Override
        public int read() throws IOException {
          byte[] one = new byte[1];
          return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }
      };
    }

    @Override
    public InputStream stderr() {
      return InputStream.nullInputStream();
    }

    @Override
    public long pid() {
      return 0;
    }

    @Override
    public CompletableFuture<ExitStatus> onExit() {
      return exit;
    }

    @Override
    public Cleanup stop(Duration grace) {
      exit.complete(ExitStatus.signalled(15));
      print(List.of(EXIT));
      return Cleanup.confirmed();
    }

    @Override
    public void close() {}
  }
}
