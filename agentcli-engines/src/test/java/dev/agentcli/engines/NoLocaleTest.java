package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.testkit.FakeAgent;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A JVM with no locale, as under systemd, that was started in a folder with a non-ASCII name. */
@EnabledOnOs(OS.LINUX)
class NoLocaleTest {
  private static final String NAME = "café 100%+空间😀";

  @Test
  void namesVariablesAndTokensAreExact(@TempDir Path folder) throws Exception {
    Path directory = Files.createDirectory(PathText.resolve(folder.toRealPath(), NAME));
    Command jvm =
        Command.builder(Path.of(System.getProperty("java.home"), "bin", "java"))
            .arguments("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"))
            .arguments(Host.class.getName())
            .directory(directory)
            .inheritEnvironment(false)
            .variable("PATH", PathText.of(directory) + ":/usr/bin:/bin")
            .variable("HOME", PathText.of(directory))
            .build();

    assertThat(output(jvm)).isEqualTo("checked");
  }

  private static String output(Command command) throws Exception {
    try (RunningProcess process = ProcessLauncher.local().launch(command)) {
      String output = new String(process.stdout().readAllBytes(), UTF_8);
      String errors = new String(process.stderr().readAllBytes(), UTF_8);
      assertThat(process.onExit().get().isSuccess()).as(errors).isTrue();
      return output;
    }
  }

  static final class Host {
    private Host() {}

    public static void main(String[] arguments) throws Exception {
      assertThatThrownBy(() -> Path.of(NAME)).isInstanceOf(InvalidPathException.class);
      Path here = PathText.absolute(Path.of(""));
      assertThat(PathText.name(here)).isEqualTo(NAME);
      assertThat(Machine.local().environment()).containsEntry("HOME", PathText.of(here));
      conversions(here);
      launch(here);
      turns(here);
      System.out.print("checked");
    }

    private static void conversions(Path here) {
      for (String text : List.of(NAME, "../é/./a?b#c", "/" + NAME + "/%41", PathText.of(here))) {
        assertThat(PathText.exact(PathText.parse(text))).isEqualTo(text);
      }
      assertThat(PathText.parse("//é//a/")).isEqualTo(PathText.parse("/é").resolve("a"));
      assertThatThrownBy(() -> PathText.parse("é\0")).isInstanceOf(InvalidPathException.class);
      Path latin1 = Path.of(URI.create("file:///caf%E9"));
      assertThatThrownBy(() -> PathText.exact(latin1)).isInstanceOf(RequestRefusedException.class);
    }

    private static void launch(Path here) throws Exception {
      Path tool = Files.createSymbolicLink(PathText.resolve(here, "öutil"), Path.of("/bin/sh"));
      assertThat(
              ProcessLauncher.local()
                  .find(List.of("öutil"), List.of(), Machine.local().environment())
                  .executable())
          .hasValue(tool);
      Command command =
          Command.builder(tool)
              .arguments("-c", "echo \"$0 $SET ${HOME##*/}\"; basename \"$(pwd -P)\"; cat \"$1\"")
              .arguments("à", Command.pathOf("file"))
              .variable("SET", "ü")
              .privateFile("file", "ñ")
              .directory(Path.of(""))
              .build();
      assertThat(output(command)).isEqualTo("à ü " + NAME + "\n" + NAME + "\nñ");
    }

    private static void turns(Path here) throws Exception {
      for (String cli : List.of("claude", "codex", "opencode1", "opencode2")) {
        try (FakeAgent fake = FakeAgent.of(cli)) {
          String file = cli + "-é.txt";
          fake.next().writesFile(file, "é").says("one");
          fake.next().says("two");

          TurnResult first =
              fake.agent().directory(Path.of("")).access(Access.WORKSPACE_WRITE).build().run("Go");
          assertThat(first.changedFiles()).as(cli).containsExactly(PathText.of(here) + "/" + file);

          Session session = Session.parse(first.session().orElseThrow().token());
          assertThat(session.directory()).hasValue(here);
          Prompt again = Prompt.of("Again").resuming(session);
          assertThat(fake.agent().directory(here).build().run(again).text()).isEqualTo("two");
        }
      }
    }
  }
}
