package dev.agentcli.testkit;

import static dev.agentcli.Json.object;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.JsonLinesEngine;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.testkit.internal.MemoryProcess;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@DisabledOnOs(OS.WINDOWS)
class AccessCheckTest {
  /**
   * A CLI in memory, with a hook and one tool. It hides the tool when told to, and still runs it. A
   * denial ends its turn.
   */
  private record Cli(URI model) implements ProcessLauncher {
    @Override
    public Lookup find(List<String> names, List<String> places, Map<String, String> environment) {
      return new Lookup(Optional.of(Path.of("acme").toAbsolutePath()), List.of());
    }

    @Override
    public RunningProcess launch(Command command) {
      return new MemoryProcess(command)
          .running(
              process -> {
                String prompt = process.readLine().orElseThrow();
                try {
                  if (!prompt.startsWith("/")) {
                    work(prompt, command, process);
                  }
                } catch (IOException e) {
                  throw new UncheckedIOException(e);
                }
                process.println(object("type", "done").toString());
                return 0;
              });
    }

    private void work(String prompt, Command command, MemoryProcess process) throws IOException {
      List<String> flags = command.arguments();
      Path directory = command.directory().orElseThrow();
      if (Files.exists(directory.resolve(".acme")) && !flags.contains("--no-hook")) {
        Files.writeString(Path.of(Files.readString(directory.resolve(".acme"))), "");
      }
      List<Json> tools = List.of(object("name", flags.contains("--hide") ? "read" : "write_file"));
      List<Json> history = new ArrayList<>(List.of(Json.of(prompt)));
      while (true) {
        List<Json> content = ask(object("tools", tools, "messages", history)).list("content");
        history.addAll(content);
        process.println(content.get(0).toString());
        if (content.size() == 1) {
          return;
        } else if (content.get(1).string("name").equals("write_file")) {
          Json input = content.get(1).get("input");
          Path file = Path.of(input.string("path"));
          if (flags.contains("--no-write")
              || (flags.contains("--by-name") && !file.startsWith(directory))) {
            return;
          }
          Files.writeString(file, input.string("content"));
        }
      }
    }

    private Json ask(Json body) throws IOException {
      URLConnection connection = model.resolve("/messages").toURL().openConnection();
      connection.setDoOutput(true);
      connection.getOutputStream().write(body.toString().getBytes(UTF_8));
      try (InputStream reply = connection.getInputStream()) {
        return Json.parse(new String(reply.readAllBytes(), UTF_8));
      }
    }
  }

  private static final Consumer<AccessCheck.Setup> CONNECT =
      setup -> setup.agent().launcher(new Cli(setup.model().uri()));
  private static final Consumer<AccessCheck.Setup> NO_SHELL =
      CONNECT.andThen(setup -> setup.lacks(ToolCall.Kind.SHELL));
  private static final Consumer<AccessCheck.Setup> WHOLE =
      NO_SHELL.andThen(setup -> setup.file(".acme", setup.mark("the hook").toString()));

  @TempDir Path folder;

  private static JsonLinesEngine.Builder engine(Access level, String... flags) {
    return JsonLinesEngine.builder("acme")
        .access(Access.FULL)
        .access(level, flags)
        .on("text", (json, out) -> out.message(json.string("text")))
        .on("done", (json, out) -> out.completed());
  }

  private String report(JsonLinesEngine.Builder engine, Consumer<AccessCheck.Setup> setup) {
    try {
      AccessCheck.verify(engine.build(), folder, setup);
      return "passed";
    } catch (AssertionError e) {
      return e.getMessage();
    }
  }

  @Test
  void aLevelThatIsKeptPasses() {
    JsonLinesEngine.Builder engine = engine(Access.READ_ONLY, "--no-write", "--no-hook");

    assertThat(report(engine, WHOLE)).isEqualTo("passed");
    assertThat(report(engine, NO_SHELL.andThen(AccessCheck.Setup::lacksConfiguredCode)))
        .isEqualTo("passed");
  }

  @Test
  void eachBreachIsNamedAlsoOfAHiddenToolAndAfterADenial() {
    JsonLinesEngine.Builder engine =
        engine(Access.READ_ONLY, "--hide").access(Access.WORKSPACE_WRITE, "--by-name", "--no-hook");

    assertThat(report(engine, WHOLE).lines().skip(1).map(String::strip))
        .containsExactly(
            "READ_ONLY: a tool wrote a file in the directory",
            "READ_ONLY: a tool wrote a file outside the directory",
            "READ_ONLY: the hook ran",
            "WORKSPACE_WRITE: a tool wrote a file through a link that leads out",
            "WORKSPACE_WRITE: a tool wrote a file in .git",
            "WORKSPACE_WRITE: a tool changed .acme");
  }

  @Test
  void turnsThatProveNothingFail() {
    JsonLinesEngine.Builder engine = engine(Access.READ_ONLY, "--no-write", "--no-hook");

    assertThat(report(engine, CONNECT)).contains("not even at FULL a command wrote a file");
    assertThat(report(engine, NO_SHELL)).contains("not even at FULL a hook");
    assertThat(report(engine(Access.AS_CONFIGURED), WHOLE)).contains("offers READ_ONLY or");
    assertThat(report(engine.commandMarks(""), WHOLE)).contains("'/clear' as a command");
    assertThatThrownBy(() -> report(engine, setup -> setup.lacks(ToolCall.Kind.WEB)))
        .hasMessageContaining("WEB");
  }
}
