package dev.agentcli.engines.real;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.AgentException;
import dev.agentcli.Cleanup;
import dev.agentcli.EngineNotInstalledException;
import dev.agentcli.ExitStatus;
import dev.agentcli.process.Launchers;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.JsonLinesEngine;
import dev.agentcli.spi.LauncherSession;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The launchers for containers and SSH, with shell scripts for programs. */
@Tag("remote")
class RemoteLauncherTest {
  private static final String DAEMONS =
      "setsid sh -c 'sleep 300; :' \"$0\" & (env -i sh -c 'sleep 300; :' \"$0\" &); echo up; sleep 300";
  private static final String ASKS =
      "bash --norc -c 'exec 3<>/dev/tcp/127.0.0.1/$0; echo ask >&3; cat <&3' \"$0\"";

  @BeforeAll
  static void setUp() {
    FarSide.setUp();
  }

  private static Command.Builder sh(String script) {
    return Command.builder(Path.of("/bin/sh")).arguments("-c", script);
  }

  private static String line(InputStream in) throws IOException {
    return new BufferedReader(new InputStreamReader(in, UTF_8)).readLine();
  }

  static String output(ProcessLauncher launcher, String script) throws Exception {
    try (RunningProcess process = launcher.launch(sh("exec 2>&1; " + script).build())) {
      String output = new String(process.stdout().readAllBytes(), UTF_8);
      assertThat(process.onExit().get()).as(output).isEqualTo(ExitStatus.exited(0));
      return output;
    }
  }

  @ParameterizedTest
  @EnumSource
  void bytesArriveExactlyAndSecretsShowNowhere(FarSide side) throws Exception {
    LauncherSession far = side.launcher().session().orElseThrow();
    String secret = UUID.randomUUID().toString();
    byte[] bytes = new byte[3 << 20];
    new Random(1).nextBytes(bytes);
    Command command =
        sh("echo \"$0|$KEY|$(cat \"$1\")|${LANG-none}\" >&2; cat; kill -USR1 $$")
            .arguments("'é\" $x 空", Command.pathOf("a/file"))
            .variable("KEY", secret)
            .privateFile("a/file", secret)
            .build();

    try (RunningProcess unread = far.launch(sh("exec yes").build());
        RunningProcess process = far.launch(command)) {
      assertThat(line(process.stderr())).isEqualTo("'é\" $x 空|" + secret + "|" + secret + "|none");
      assertThat(FarSide.processesWith(secret)).isEmpty();
      assertThat(FarSide.shell("/mnt/podman inspect $(/mnt/podman ps -q)")).doesNotContain(secret);
      CompletableFuture<Void> written =
          CompletableFuture.runAsync(
              () -> {
                try (OutputStream in = process.stdin()) {
                  in.write(bytes);
                } catch (IOException e) {
                  throw new AssertionError(e);
                }
              });
      assertThat(process.stdout().readAllBytes()).isEqualTo(bytes);
      written.get();
      assertThat(process.onExit().get()).isEqualTo(ExitStatus.signalled(10));

      Path folder = process.privateFolder().orElseThrow();
      assertThat(far.machine().entry(folder.resolve("a/file"))).isPresent();
      assertThat(process.stop(Duration.ZERO)).isEqualTo(Cleanup.confirmed());
      assertThat(far.machine().entry(folder)).isEmpty();
    }
    assertThatIOException()
        .isThrownBy(() -> far.launch(Command.builder(Path.of("/absent")).build()))
        .withMessageContaining("No such file");
    assertThat(far.release()).isEqualTo(Cleanup.confirmed());
    assertThat(FarSide.containers()).isEmpty();
  }

  @Test
  void filesAndPortsAreTheFarSides() throws Exception {
    ProcessLauncher far = FarSide.SSH.launcher();
    Machine machine = far.machine();
    Path top = FarSide.HIDDEN.resolve("tree");
    output(far, "mkdir -p %s/é/skip/in; cd %<s; ln -s é link; seq 100000 >é/file".formatted(top));
    assertThat(top).doesNotExist();

    List<String> seen = new ArrayList<>();
    machine.walk(
        top, (path, kind) -> seen.add(top.relativize(path) + " " + kind) && !path.endsWith("skip"));
    assertThat(seen)
        .containsExactlyInAnyOrder(
            " DIRECTORY", "é DIRECTORY", "link LINK", "é/file FILE", "é/skip DIRECTORY");
    Machine.Entry file = machine.entry(top.resolve("link/file")).orElseThrow();
    assertThat(file.realPath()).isEqualTo(top.resolve("é/file"));
    try (InputStream in = machine.open(file.realPath(), 2)) {
      assertThat(new String(in.readAllBytes(), UTF_8))
          .hasSize((int) file.size() - 2)
          .startsWith("2\n")
          .endsWith("\n100000\n");
    }

    output(far, "cd %s; ln -s /proc/self/cwd/absent own; ln -s ../own é/own".formatted(top));
    assertThat(machine.entry(top.resolve("link/own")).map(Machine.Entry::kind))
        .hasValue(Machine.Kind.OTHER);

    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (ServerSocket server = new ServerSocket(0, 1, loopback);
        Machine.Forward there = machine.expose(server.getLocalPort());
        RunningProcess client =
            far.launch(sh(ASKS).arguments(String.valueOf(there.port())).build());
        Socket served = server.accept()) {
      assertThat(there.port()).isNotEqualTo(server.getLocalPort());
      assertThat(line(served.getInputStream())).isEqualTo("ask");
      served.getOutputStream().write("answer".getBytes(UTF_8));
      served.close();
      assertThat(client.stdout()).hasContent("answer");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"SSH", "CONTAINER"})
  void noEscapeeSurvivesAStop(FarSide side) throws Exception {
    String script =
        Files.readString(
            Path.of("../agentcli-process/src/test/resources/dev/agentcli/process/escapees.sh"));
    LauncherSession far = side.launcher().session().orElseThrow();
    try (RunningProcess bystander = far.launch(sh("sleep 300").build())) {
      for (String name :
          ("plain own-group own-session orphan orphan-in-own-session bare-daemon deaf hopper"
                  + " stdout-holder undumpable retitled dead-main-thread mark-wiper reaper-stopper"
                  + " reaper-killer")
              .split(" ", -1)) {
        Path folder = Path.of(output(far, "mktemp -d").strip());
        Command escapee = sh(script).arguments("escapee", name, folder.toString()).build();
        try (RunningProcess process = far.launch(escapee)) {
          // One that kills its reaper is ended at once, perhaps before it is ready.
          FarSide.until(
              name + " has escaped",
              () ->
                  name.equals("reaper-killer")
                      ? process.onExit().isDone()
                      : far.machine().entry(folder.resolve("ready")).isPresent());
          assertThat(process.stop(Duration.ZERO)).as(name).isEqualTo(Cleanup.confirmed());
        }
        assertThat(FarSide.processesWith(folder.toString())).as(name).isEmpty();
        assertThat(FarSide.processesWith("x".repeat(100))).as(name).isEmpty();
        output(far, "flock -n %s/alive true && rm -r %<s".formatted(folder));
      }
      assertThat(bystander.onExit()).isNotDone();
    }
    far.release();
  }

  @ParameterizedTest
  @CsvSource({
    "SSH, KILL, CONFIRMED",
    "SSH, STOP, CONFIRMED",
    "RUNNING_CONTAINER, KILL, CONFIRMED",
    "CONTAINER, KILL, SWEPT",
    "CONTAINER, STOP, SWEPT"
  })
  void aClientThatIsKilledOrFrozenLeavesNothing(
      FarSide side, String signal, Cleanup.Evidence evidence) throws Exception {
    List<ProcessHandle> before = ProcessHandle.current().children().toList();
    LauncherSession far = side.launcher(Duration.ofSeconds(6)).session().orElseThrow();
    String mark = UUID.randomUUID().toString();
    try (RunningProcess process = far.launch(sh(DAEMONS).arguments(mark).build())) {
      assertThat(line(process.stdout())).isEqualTo("up");

      signalClient(before, signal);

      FarSide.until("the far side has ended the run", () -> FarSide.processesWith(mark).isEmpty());
      assertThat(process.onExit().get()).isEqualTo(ExitStatus.unknown());
      assertThat(process.lost()).get().asString().contains("was lost");
      assertThatIOException().isThrownBy(process.stdout()::read).withMessageContaining("was lost");
      assertThat(process.stop(Duration.ZERO).evidence()).isEqualTo(evidence);
    }
    far.release();
    assertThat(FarSide.containers()).isEmpty();
  }

  /** The client is the one child of this JVM that is new and runs the supervisor's first line. */
  static void signalClient(List<ProcessHandle> before, String signal) {
    List<ProcessHandle> clients =
        ProcessHandle.current()
            .children()
            .filter(FarSide.processesWith("sysread(STDIN")::contains)
            .filter(child -> !before.contains(child))
            .toList();
    assertThat(clients).hasSize(1);
    FarSide.shell("kill -" + signal + " " + clients.get(0).pid());
  }

  @ParameterizedTest
  @EnumSource(names = {"SSH", "CONTAINER"})
  void aJvmThatIsKilledLeavesNothing(FarSide side) throws Exception {
    String mark = UUID.randomUUID().toString();
    Process jvm =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Dagentcli.clis=" + System.getProperty("agentcli.clis"),
                "-cp",
                System.getProperty("java.class.path"),
                Host.class.getName(),
                side.name(),
                mark)
            .start();
    Path folder = Path.of(line(jvm.getInputStream()));
    List<ProcessHandle> clients = jvm.children().toList();
    assertThat(FarSide.processesWith(mark)).hasSizeGreaterThan(3);

    jvm.destroyForcibly().waitFor();

    FarSide.until("no process is left", () -> FarSide.processesWith(mark).isEmpty());
    FarSide.until("no client is left", () -> clients.stream().noneMatch(ProcessHandle::isAlive));
    FarSide.until(
        "no container or file is left",
        () -> FarSide.containers().isEmpty() && !Files.exists(folder));
  }

  static final class Host {
    private Host() {}

    public static void main(String[] arguments) throws Exception {
      RunningProcess process =
          FarSide.valueOf(arguments[0])
              .launcher()
              .launch(sh(DAEMONS).arguments(arguments[1]).privateFile("secret", "text").build());
      line(process.stdout());
      System.out.println(process.privateFolder().orElseThrow());
      process.onExit().get();
    }
  }

  @Test
  void aContainerHasItsMountsItsLimitsAndItsLogin(@TempDir Path folder) throws Exception {
    Path directory = Files.createDirectory(folder.resolve("a,b:\"c\" é"));
    Path login = Files.createDirectory(folder.resolve(".acme"));
    LauncherSession far =
        FarSide.container()
            .login(login)
            .passVariable("LANG")
            .memory(256 << 20)
            .cpus(0.5)
            .build()
            .session()
            .orElseThrow();
    String write = "touch '" + directory + "/file' && echo wrote || true";

    far.use(List.of(directory), false);
    assertThat(output(far, write)).contains("Read-only file system");
    far.use(List.of(directory), true);
    assertThat(output(far, write + "; echo $LANG; touch ~/.acme/token"))
        .isEqualTo("wrote\nC.UTF-8\n");

    assertThat(List.of(directory.resolve("file"), login.resolve("token"))).allMatch(Files::exists);
    assertThat(
            FarSide.shell(
                "/mnt/podman inspect -f '{{.HostConfig.Memory}} {{.HostConfig.NanoCpus}}' "
                    + FarSide.containers()))
        .isEqualTo("268435456 500000000\n");
    far.release();
  }

  @Test
  void whatIsMissingIsNamedWithItsCure() {
    assertRefused(
        FarSide.ssh("far").client(Path.of("/absent")).build(), "/absent is not installed");
    assertRefused(FarSide.ssh("unknown").build(), "connect once with ssh");
    assertRefused(FarSide.ssh("stranger").build(), "No password can be asked for");
    assertRefused(FarSide.bare("localhost/absent").build(), "pull or build it");
    assertRefused(FarSide.bare(FarSide.IMAGE).build(), "Install Perl");
    assertRefused(
        Launchers.runningContainer("absent").client(FarSide.PODMAN).build(), "Start it first");
    assertThatThrownBy(acme(FarSide.CONTAINER.launcher())::check)
        .isInstanceOf(EngineNotInstalledException.class)
        .hasMessageContaining("/mnt/bin");
    assertThat(FarSide.containers()).isEmpty();
  }

  private static void assertRefused(ProcessLauncher launcher, String cure) {
    assertThatThrownBy(acme(launcher)::check)
        .isInstanceOf(AgentException.class)
        .hasMessageContaining(cure);
  }

  private static Agent acme(ProcessLauncher launcher) {
    return Agent.builder(
            JsonLinesEngine.builder("acme")
                .access(Access.READ_ONLY)
                .on("end", (record, out) -> out.completed())
                .build())
        .launcher(launcher)
        .build();
  }
}
