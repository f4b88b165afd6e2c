package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Agent;
import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.Json;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Predicate;

/** The other end of Codex's app-server protocol, played by a script with no process. */
final class CodexPeer implements RunningProcess {
  /** What the CLI does, on a thread of its own. After it, the CLI exits when its stdin ends. */
  interface Script {
    void play(CodexPeer codex) throws InterruptedException;
  }

  static final String THREAD = Wire.CODEX.sessionId();

  /** All that the engine has sent. */
  final List<Json> received = new CopyOnWriteArrayList<>();

  private final BlockingQueue<Json> unread = new LinkedBlockingQueue<>();
  private final BlockingQueue<byte[]> output = new LinkedBlockingQueue<>();
  private final CompletableFuture<ExitStatus> exit = new CompletableFuture<>();
  private final Thread player;

  CodexPeer(Script script) {
    player =
        new Thread(
            () -> {
              try {
                script.play(this);
                await(message -> false);
              } catch (InterruptedException stdinEnded) {
                exit();
              }
            });
    player.setDaemon(true);
  }

  /** A streaming agent whose one process is this. Its probes get {@link Wire}'s answers. */
  Agent.Builder agent() {
    Replay probes = new Replay(Wire.CODEX, "");
    return probes
        .agent()
        .streaming(true)
        .timeout(Duration.ofSeconds(30))
        .launcher(
            new ProcessLauncher() {
              @Override
              public Lookup find(
                  List<String> names, List<String> places, Map<String, String> environment) {
                return probes.find(names, places, environment);
              }

              @Override
              public RunningProcess launch(Command command) {
                if (!command.arguments().get(0).equals("app-server")) {
                  return probes.launch(command);
                }
                player.start();
                return CodexPeer.this;
              }
            });
  }

  /** The next such message. The end of stdin ends the script. */
  Json await(Predicate<Json> wanted) throws InterruptedException {
    for (Json message = unread.take(); message.exists(); message = unread.take()) {
      if (wanted.test(message)) {
        return message;
      }
    }
    throw new InterruptedException();
  }

  Json await(String method) throws InterruptedException {
    return await(message -> message.string("method").equals(method));
  }

  void awaitAnswer(Json id) throws InterruptedException {
    await(message -> !message.get("method").exists() && message.get("id").equals(id));
  }

  void print(String text) {
    output.add(text.getBytes(UTF_8));
  }

  /** Prints records written as for {@link Wire#lines}. */
  void say(String... records) {
    print(Wire.CODEX.lines(records));
  }

  void reply(String method, String result) throws InterruptedException {
    say("{'id':" + await(method).get("id") + ",'result':" + result + "}");
  }

  /** The handshake of a READ_ONLY thread. */
  void open(String approvalPolicy) throws InterruptedException {
    reply("initialize", "{}");
    reply("thread/start", thread(approvalPolicy, ""));
  }

  /** The reply that describes a READ_ONLY thread. Further fields replace those of the same name. */
  static String thread(String approvalPolicy, String further) {
    return "{'thread':{'id':'ID'},'model':'m','approvalPolicy':'%s','approvalsReviewer':'user','activePermissionProfile':{'id':'agentcli'},'sandbox':{'type':'readOnly'}%s}"
        .formatted(approvalPolicy, further);
  }

  void startTurn(String id) throws InterruptedException {
    reply("turn/start", "{'turn':{'id':'" + id + "'}}");
  }

  void exit() {
    if (exit.complete(ExitStatus.exited(0))) {
      output.add(new byte[0]);
    }
  }

  @Override
  public long pid() {
    return 0;
  }

  @Override
  public OutputStream stdin() {
    return new OutputStream() {
      private final ByteArrayOutputStream line = new ByteArrayOutputStream();

      @Override
      public void write(int next) {
        line.write(next);
        if (next == '\n') {
          Json message = Json.parse(line.toString(UTF_8));
          line.reset();
          received.add(message);
          unread.add(message);
        }
      }

      @Override
      public void close() {
        unread.add(Json.MISSING);
      }
    };
  }

  @Override
  public InputStream stdout() {
    return new InputStream() {
      private InputStream part = InputStream.nullInputStream();

      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        try {
          // An empty part is the end.
          part = part.available() > 0 ? part : new ByteArrayInputStream(output.take());
        } catch (InterruptedException e) {
          throw new IOException(e);
        }
        return part.read(bytes, offset, length);
      }
    };
  }

  @Override
  public InputStream stderr() {
    return InputStream.nullInputStream();
  }

  @Override
  public CompletableFuture<ExitStatus> onExit() {
    return exit;
  }

  @Override
  public Cleanup stop(Duration grace) {
    player.interrupt();
    exit();
    return Cleanup.confirmed();
  }

  @Override
  public void close() {}
}
