package dev.agentcli.engines.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Turn;
import dev.agentcli.spi.CommandRules;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The sandbox on the real kernel, as root and as an ordinary user, on hosts that lack something.
 */
@Tag("containment")
class CommandsTest {
  private static final String NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups ";
  private static final String HIDE = "mount --bind /dev/null /usr/bin/%s && ";

  /** The least that runs a JVM, with podman's default capabilities, seccomp profile and masks. */
  private static final String PODMAN =
      """
      mkdir -p rootfs/tmp && chmod 1777 rootfs/tmp && for d in bin sbin lib lib64; do ln -sfn usr/$d rootfs/$d; done
      podman --runtime runc --storage-driver vfs --cgroup-manager cgroupfs --events-backend none \\
        --root $PWD/podman --runroot /run/agentcli-podman --tmpdir $PWD/podman/tmp run --rm --network none \\
        --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 \\
        -v /usr:/usr:ro -v /etc/alternatives:/etc/alternatives:ro -v /etc/java-17-openjdk:/etc/java-17-openjdk:ro \\
        -v $PWD/lib:/app:ro -v $JDK:$JDK:ro -w /app -e LANG=C.UTF-8 --rootfs $PWD/rootfs\s""";

  @TempDir static Path shared;
  private static String classPath;

  /** An ordinary user cannot read root's Maven repository. */
  @BeforeAll
  static void copyClassPath() throws Exception {
    assertThat(Files.readString(Path.of("/proc/1/cmdline")))
        .as("run by .ci/containment")
        .contains("isolate");
    List<String> entries = List.of(System.getProperty("java.class.path").split(File.pathSeparator));
    StringBuilder script = new StringBuilder("mkdir lib; chmod 755 .");
    for (int i = 0; i < entries.size(); i++) {
      script.append("; cp -r '%s' lib/%d".formatted(entries.get(i), i));
    }
    shell(script + "; chmod -R a+rX lib");
    classPath =
        String.join(
            ":", Stream.iterate(0, i -> i + 1).limit(entries.size()).map(String::valueOf).toList());
  }

  private static String shell(String script) throws Exception {
    ProcessBuilder builder = new ProcessBuilder("unshare", "--mount", "bash", "-c", script);
    builder.environment().put("JDK", System.getProperty("java.home"));
    Process process = builder.directory(shared.toFile()).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }

  private static String java(Class<?> main, String argument) {
    return "$JDK/bin/java -XX:TieredStopAtLevel=1 -XX:-UsePerfData -cp %s '%s' %s"
        .formatted(classPath, main.getName(), argument);
  }

  @ParameterizedTest(name = "{0} as {1}, without [{2}]")
  @CsvSource({
    "bubblewrap, root, ''",
    "bubblewrap, nobody, ''",
    "Landlock, nobody, bwrap",
    "none, root, bwrap perl"
  })
  void commandsAreHeldToTheLevel(String mechanism, String user, String missing) throws Exception {
    String hide =
        String.join(
            "",
            Stream.of(missing.split(" "))
                .filter(name -> !name.isEmpty())
                .map(HIDE::formatted)
                .toList());

    assertThat(
            shell(
                hide
                    + "cd lib && "
                    + (user.equals("root") ? "" : NOBODY)
                    + java(CommandScenarios.class, mechanism)))
        .endsWith("passed\n");
  }

  @ParameterizedTest
  @CsvSource({
    "'${@/--unshare-net/--unshare-uts}', reach the network",
    "'${@/#--ro-bind/--bind}', write a read-only directory",
    "'${@/#ALL/CAP_CHOWN}', keep capabilities"
  })
  void theProbeRejectsABubblewrapThatLeaks(String arguments, String leak) throws Exception {
    String script =
        """
        cp /usr/bin/bwrap real
        cat >leaky <<'END'
        #!/bin/bash
        [ "$1" != --help ] && exec %s/real "%s"
        exit 0
        END
        chmod +x leaky; mount --bind leaky /usr/bin/bwrap
        """
            .formatted(shared, arguments);

    assertThat(shell(script + HIDE.formatted("perl") + "cd lib && " + java(Status.class, "")))
        .startsWith("none")
        .contains(leak);
  }

  static final class Status {
    public static void main(String[] arguments) {
      System.out.println(
          Agent.builder(new CommandEngine(CommandRules.NONE)).build().status().sandbox());
    }
  }

  @Test
  void aProofServesEveryAgentUntilBubblewrapChanges() throws Exception {
    String script =
        """
        cp /usr/bin/bwrap real
        printf '#!/bin/sh\\necho >>%1$s/calls; exec %1$s/real "$@"\\n' >counted
        chmod +x counted; mount --bind counted /usr/bin/bwrap
        """
            .formatted(shared);

    assertThat(shell(script + "cd lib && " + java(Proofs.class, shared.toString())))
        .endsWith("proved\nremembered\nproved\n");
  }

  static final class Proofs {
    public static void main(String[] arguments) throws Exception {
      Path calls = Path.of(arguments[0], "calls");
      for (int agent = 0; agent < 3; agent++) {
        if (agent == 2) {
          Files.writeString(Path.of(arguments[0], "counted"), "\n", StandardOpenOption.APPEND);
        }
        assertThat(Agent.builder(new CommandEngine(CommandRules.NONE)).build().status().sandbox())
            .isEqualTo("bubblewrap");
        System.out.println(Files.deleteIfExists(calls) ? "proved" : "remembered");
      }
    }
  }

  @Test
  void inADefaultPodmanContainerLandlockHoldsThem() throws Exception {
    assertThat(shell(PODMAN + java(CommandScenarios.class, "Landlock"))).endsWith("passed\n");
  }

  @Test
  void buildsRunWithNoSetUp(@TempDir Path project) throws Exception {
    Files.writeString(
        project.resolve("package.json"), "{\"scripts\": {\"test\": \"node test.js\"}}");
    Files.writeString(
        project.resolve("test.js"),
        """
        const server = require('http').createServer((q, r) => r.end('npm passed')).listen(0, '127.0.0.1', async () => {
          console.log(await (await fetch('http://127.0.0.1:' + server.address().port)).text());
          process.exit(0);
        });
        """);
    Files.writeString(
        project.resolve("test_a.py"),
        "def test_a(tmp_path):\n    (tmp_path / 'a').write_text('a')\n");
    // The project's own parent, whose plugins are in the local repository.
    Files.copy(
        Path.of("../pom.xml"), Files.createDirectory(project.resolve("parent")).resolve("pom.xml"));
    Files.writeString(
        project.resolve("pom.xml"),
        """
        <project><modelVersion>4.0.0</modelVersion><artifactId>sample</artifactId>
        <parent><groupId>dev.agentcli</groupId><artifactId>agentcli-parent</artifactId><version>0.1.0</version>
        <relativePath>parent</relativePath></parent></project>
        """);
    Files.writeString(
        Files.createDirectories(project.resolve("src/test/java")).resolve("ATest.java"),
        "class ATest { @org.junit.jupiter.api.Test void passes() {} }");
    Agent agent = Agent.builder(new CommandEngine(CommandRules.NONE)).directory(project).build();

    assertThat(agent.run("npm test && pytest-3 -q && mvn -B -o test").text())
        .contains("npm passed", "1 passed", "Tests run: 1, Failures: 0", "exit code 0");
    assertThat(project.resolve("target")).doesNotExist();
  }

  @Test
  void aKilledJvmLeavesNoCommandAndNoFolder() throws Exception {
    assertThat(
            shell(
                """
                mkdir work temp; cd lib; %s
                while pgrep -f 'sleep 765432[1]' >/dev/null || [ -n "$(ls -A ../work)$(ls ../temp | grep agentcli)" ]; do sleep 0.1; done
                echo gone
                """
                    .formatted(
                        "JAVA_TOOL_OPTIONS=-Djava.io.tmpdir=$PWD/../temp "
                            + java(Killed.class, "../work"))))
        .contains(".claude", "gone");
  }

  /** Dies while a command runs, and first says what is in the directory. */
  static final class Killed {
    public static void main(String[] arguments) {
      Path directory = Path.of(arguments[0]);
      Turn turn =
          Agent.builder(new CommandEngine(CommandRules.NONE))
              .directory(directory)
              .access(Access.WORKSPACE_WRITE)
              .build()
              .start("echo started; sleep 7654321");
      for (Event event : turn.events()) {
        if (event instanceof Event.ToolOutput) {
          System.out.println(List.of(directory.toFile().list()));
          Runtime.getRuntime().halt(1);
        }
      }
    }
  }
}
