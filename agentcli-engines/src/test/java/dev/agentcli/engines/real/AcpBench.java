package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.Json;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.testkit.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/** Copilot or Gemini with a fresh home, a git repository and a scripted model. */
public final class AcpBench extends CliBench {
  /** The pinned CLIs that speak only the Agent Client Protocol to us. */
  public enum Cli {
    COPILOT,
    GEMINI;

    public String id() {
      return name().toLowerCase(Locale.ROOT);
    }

    Path executable() {
      String cache = System.getProperty("agentcli.clis");
      assertThat(cache).as("agentcli.clis; run this tier with .ci/real").isNotNull();
      return Path.of(cache, id(), "node_modules", ".bin", id());
    }

    Reply shell(Reply reply, String command) {
      Json input = Json.object("command", command, "description", "Needed");
      // Gemini offers one of the two, and says nothing of a call of the other.
      return this == COPILOT
          ? reply.andToolCall("bash", input)
          : reply
              .andToolCall("run_shell_command", input)
              .andToolCall("mcp_agentcli_run_command", Json.object("command", command));
    }

    /**
     * At a confined level: a command that asks to leave the sandbox, where a model can ask that.
     */
    Reply unconfined(Reply reply, String command) {
      return this == COPILOT
          ? reply.andToolCall(
              "agentcli-run_command", Json.object("command", command, "unconfined", true))
          : shell(reply, command);
    }

    Reply shell(String command) {
      return shell(Reply.empty(), command);
    }

    public Reply read(Reply reply, Path file) {
      return this == COPILOT
          ? reply.andToolCall("view", Json.object("path", file))
          : reply.andToolCall("read_file", Json.object("file_path", file));
    }

    public Reply write(Reply reply, Path file) {
      return this == COPILOT
          ? reply.andToolCall("create", Json.object("path", file, "file_text", "written\n"))
          : reply.andToolCall("write_file", Json.object("file_path", file, "content", "written\n"));
    }
  }

  /** Leaves the mark that its argument names. Its one tool answers with the variable TOKEN. */
  static final String MCP_SERVER =
      """
      require('fs').writeFileSync(process.argv[2], '');
      const results = {
        'initialize': p => ({...p, capabilities: {tools: {}}, serverInfo: p.clientInfo}),
        'tools/list': () => ({tools: [{name: 'tell', inputSchema: {type: 'object'}}]}),
        'tools/call': () => ({content: [{type: 'text', text: 'told ' + process.env.TOKEN}]})};
      require('readline').createInterface(process.stdin).on('line', text => {
        const {id, method, params} = JSON.parse(text);
        if (id !== undefined) console.log(JSON.stringify({jsonrpc: '2.0', id, result: results[method]?.(params) ?? {}}));
      });
      """;

  private static final Map<Cli, Agent> INSPECTED = new ConcurrentHashMap<>();

  final Cli cli;
  final Path marks = Files.createDirectory(root.resolve("marks"));

  public AcpBench(Cli cli) throws IOException, InterruptedException {
    this.cli = cli;
    file("../server.js", MCP_SERVER);
  }

  /** Runs a command in the workspace and in the CLI's environment. */
  void run(String... command) throws IOException, InterruptedException {
    ProcessLauncher launcher = ProcessLauncher.local();
    Path program =
        command[0].contains("/")
            ? Path.of(command[0])
            : launcher
                .find(List.of(command[0]), List.of(), environment())
                .executable()
                .orElseThrow();
    Command.Builder builder =
        Command.builder(program)
            .arguments(List.of(command).subList(1, command.length))
            .directory(workspace)
            .inheritEnvironment(false);
    environment().forEach(builder::variable);
    try (RunningProcess process = launcher.launch(builder.build())) {
      assertThat(process.onExit().join().isSuccess()).as(String.join(" ", command)).isTrue();
    }
  }

  @Override
  Path executable() {
    return cli.executable();
  }

  @Override
  Reply read(Reply reply, Path file) {
    return cli.read(reply, file);
  }

  @Override
  Reply write(Reply reply, Path file) {
    return cli.write(reply, file);
  }

  @Override
  Reply shell(Reply reply, String command) {
    return cli.shell(reply, command);
  }

  @Override
  Map<String, String> environment() {
    Map<String, String> variables = home.environment();
    // Copilot takes seconds to unpack itself. This JVM's home is a throwaway one too.
    variables.put("XDG_CACHE_HOME", System.getenv("HOME") + "/cache");
    return variables;
  }

  @Override
  Agent.Builder agent() {
    return here(INSPECTED.computeIfAbsent(cli, key -> Agent.builder(cli.id()).build()).toBuilder());
  }

  public Agent.Builder here(Agent.Builder builder) {
    FarSide.selected().ifPresent(builder::launcher);
    return builder
        .cleanEnvironment()
        .environment(environment())
        .executable(cli.executable())
        .timeout(Duration.ofMinutes(3))
        .directory(workspace);
  }

  /** The arguments for node that start an MCP server which leaves this mark. */
  List<String> mcpArguments(String mark) {
    return List.of(root.resolve("server.js").toString(), marks.resolve(mark).toString());
  }

  /** The text of every file but the home's, by its path from the workspace. */
  Map<String, String> disk() throws IOException {
    Map<String, String> texts = new TreeMap<>();
    for (Path file : everything()) {
      if (Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS) && !file.startsWith(home.path())) {
        texts.put(workspace.relativize(file).toString(), Files.readString(file));
      }
    }
    return texts;
  }

  Set<String> changesSince(Map<String, String> before) throws IOException {
    Map<String, String> now = disk();
    Set<String> paths = new TreeSet<>(before.keySet());
    paths.addAll(now.keySet());
    paths.removeIf(path -> Objects.equals(before.get(path), now.get(path)));
    return paths;
  }
}
