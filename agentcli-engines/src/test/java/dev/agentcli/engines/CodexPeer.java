package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Agent;
import dev.agentcli.ExitStatus;
import dev.agentcli.Json;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Sandbox;
import dev.agentcli.testkit.internal.MemoryProcess;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** The other end of Codex's app-server protocol, played by a script with no process. */
final class CodexPeer {
  /** What the CLI does, on a thread of its own. After it, the CLI exits when its stdin ends. */
  interface Script {
    void play(CodexPeer codex) throws InterruptedException;
  }

  static final String THREAD = Wire.CODEX.sessionId();

  private final Script script;
  private volatile MemoryProcess process;

  private Machine machine = Machine.local();

  /** What the loop finds for the commands that it runs itself. */
  Optional<Sandbox> sandbox = Optional.empty();

  CodexPeer(Script script) {
    this.script = script;
  }

  private int play() {
    try {
      script.play(this);
      await(message -> false);
    } catch (InterruptedException stdinEnded) {
      // The CLI exits.
    }
    return 0;
  }

  /** All that the engine has sent. */
  List<Json> received() {
    return process.received().lines().map(Json::parse).toList();
  }

  /** Has the CLI seem to run on this system, with this machine's files. */
  CodexPeer on(Machine.OperatingSystem system) {
    machine =
        (Machine)
            Proxy.newProxyInstance(
                Machine.class.getClassLoader(),
                new Class<?>[] {Machine.class},
                (proxy, method, arguments) -> {
                  try {
                    return method.getName().equals("system")
                        ? system
                        : method.invoke(Machine.local(), arguments);
                  } catch (InvocationTargetException e) {
                    throw e.getCause();
                  }
                });
    return this;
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
              public Machine machine() {
                return machine;
              }

              @Override
              public Optional<Sandbox> sandbox(Map<String, String> environment) {
                return sandbox;
              }

              @Override
              public Lookup find(
                  List<String> names, List<String> places, Map<String, String> environment) {
                return probes.find(names, places, environment);
              }

              @Override
              public RunningProcess launch(Command command) {
                if (command.arguments().get(0).equals("--version")) {
                  return new Replay(Wire.CODEX, "codex-cli 0.177.4").process(command);
                } else if (!command.arguments().get(0).equals("app-server")) {
                  return probes.launch(command);
                }
                process = new MemoryProcess(command);
                return process.running(started -> play());
              }
            });
  }

  /**
   * The next such message. Questions about the settings find nothing, and the end of stdin ends the
   * script.
   */
  Json await(Predicate<Json> wanted) throws InterruptedException {
    while (true) {
      Json message = Json.parse(process.readLine().orElseThrow(InterruptedException::new));
      if (wanted.test(message)) {
        return message;
      } else if (message
          .string("method")
          .matches("config/read|skills/list|thread/settings/update")) {
        print(Json.object("id", message.get("id"), "result", Json.object()) + "\n");
      }
    }
  }

  Json await(String method) throws InterruptedException {
    return await(message -> message.string("method").equals(method));
  }

  void awaitAnswer(Json id) throws InterruptedException {
    await(message -> !message.get("method").exists() && message.get("id").equals(id));
  }

  void print(String text) {
    process.stdout(text.getBytes(UTF_8));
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
    process.end(ExitStatus.exited(0));
  }
}
