package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Approval;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.testkit.Fixture;
import dev.agentcli.testkit.internal.MemoryProcess;
import dev.agentcli.testkit.internal.record.Recording;
import dev.agentcli.testkit.internal.record.Transcript;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A target of .ci/fuzz: whatever a CLI prints, the turn ends with events that keep their promises.
 * The input is stdout, and after a NUL the stderr of a process that fails.
 */
public final class ProtocolFuzzer implements ProcessLauncher {
  private static ProtocolFuzzer chosen;

  private final String folder;
  private final Recording demo;
  private final Agent agent;
  private volatile byte[] input = new byte[0];

  /** Takes a folder of bundled fixtures, which names the CLI and the protocol. */
  ProtocolFuzzer(String folder) throws IOException {
    this.folder = folder;
    demo = fixture("demo").orElseThrow();
    Agent.Builder builder =
        new Replay(Wire.CLAUDE, "").agent(demo.header().string("engine")).launcher(this);
    if (folder.matches("claude|copilot|gemini|.*/two-way")) {
      builder.streaming(true).approvals(Approval::allow);
    }
    agent = builder.access(Access.AS_CONFIGURED).build();
  }

  /** Takes the folder of the corpus, where it puts the first inputs, and that of the fixtures. */
  public static void fuzzerInitialize(String[] arguments) throws IOException {
    chosen = new ProtocolFuzzer(arguments[1]);
    for (String name : Stream.concat(Fixture.BUNDLED.stream(), Stream.of("approvals")).toList()) {
      Files.write(Path.of(arguments[0], name), chosen.seed(name));
    }
    // Loads and instruments the classes before the fuzzer's time starts.
    chosen.run(chosen.seed("demo"));
  }

  public static void fuzzerTestOneInput(byte[] input) {
    chosen.run(input);
  }

  /** A fixture's stdout, or nothing if there is none of this name. */
  byte[] seed(String name) throws IOException {
    return fixture(name).stream()
        .flatMap(recording -> recording.turn().entries().stream())
        .filter(Transcript.Entry::isRecord)
        .map(Transcript.Entry::json)
        .flatMap(record -> folder.equals("copilot") ? unconfined(record) : Stream.of(record))
        .flatMap(
            record -> folder.equals("codex/two-way") ? afterGreeting(record) : Stream.of(record))
        // These name a prompt of another run.
        .filter(record -> !record.get("command_uuid").exists())
        .filter(record -> !isGreeting(record))
        .map(record -> record + "\n")
        .collect(Collectors.joining())
        .getBytes(UTF_8);
  }

  /** Gemini's prompt follows a probe, so the rest of its output has to wait for that. */
  private boolean isGreeting(Json record) {
    return folder.equals("gemini")
        && record.get("result").exists()
        && record.integer("id").orElse(0) < 3;
  }

  /** With no mode to choose, the prompt is Copilot's third request. */
  private static Stream<Json> unconfined(Json record) {
    if (record.get("method").exists() || record.integer("id").orElse(0) < 3) {
      return Stream.of(record);
    }
    boolean endsTurn =
        record.get("error").exists() || record.get("result").get("stopReason").exists();
    return endsTurn ? Stream.of(record.with("id", 3)) : Stream.empty();
  }

  /** Codex's thread and turn are the third and fourth requests, once it has told its settings. */
  private static Stream<Json> afterGreeting(Json record) {
    Json result = record.get("result");
    if (result.get("thread").exists() || result.get("turn").exists()) {
      return Stream.of(record.with("id", result.get("thread").exists() ? 3 : 4));
    }
    return result.exists() ? Stream.empty() : Stream.of(record);
  }

  private Optional<Recording> fixture(String name) throws IOException {
    try (InputStream file =
        Fixture.class.getResourceAsStream("fixtures/" + folder + "/" + name + ".jsonl")) {
      return file == null
          ? Optional.empty()
          : Optional.of(Recording.parse(name, new String(file.readAllBytes(), UTF_8)));
    }
  }

  TurnResult run(byte[] printed) {
    input = printed;
    List<Event> events = new ArrayList<>();
    TurnResult result = agent.run(Prompt.of("question"), events::add);
    DecodingPropertiesTest.assertDecoded(result, events);
    Map<String, String> deltas = new HashMap<>();
    for (Event event : events) {
      if (event instanceof Event.TextDelta delta) {
        deltas.merge(delta.id(), delta.text(), String::concat);
      } else if (event instanceof Event.TextDiscarded discarded) {
        deltas.remove(discarded.id());
      } else if (event instanceof Event.Message message && deltas.containsKey(message.id())) {
        assertThat(deltas.remove(message.id())).isEqualTo(message.text());
      }
    }
    assertThat(deltas).isEmpty();
    result
        .session()
        .ifPresent(session -> assertThat(Session.parse(session.token())).isEqualTo(session));
    return result;
  }

  @Override
  public RunningProcess launch(Command command) {
    if (folder.equals("codex") && command.arguments().contains("--version")) {
      return new Replay(Wire.CODEX, Wire.CODEX.version).process(command);
    }
    if (demo.probe(command.arguments()).isPresent() || !demo.isTurn(command.arguments())) {
      Transcript probe =
          demo.probe(command.arguments()).orElseThrow(() -> new AssertionError(command));
      return new Replay(Wire.CLAUDE, probe.text(Transcript.Channel.OUT))
          .exiting(probe.exit(), probe.text(Transcript.Channel.ERR))
          .process(command);
    }
    byte[] all = input;
    int end =
        IntStream.range(0, all.length).filter(i -> all[i] == 0).findFirst().orElse(all.length);
    Replay turn = new Replay(Wire.CLAUDE, Arrays.copyOf(all, end));
    if (end < all.length) {
      turn.exiting(1, new String(all, end + 1, all.length - end - 1, UTF_8));
    }
    MemoryProcess process = new MemoryProcess(command);
    if (folder.equals("codex/two-way")) {
      process.greeting("{\"id\":1,\"result\":{}}\n{\"id\":2,\"result\":{}}\n", "thread/start");
    } else if (folder.equals("gemini")) {
      process.greeting(
          demo.turn().entries().stream()
              .filter(entry -> isGreeting(entry.json()))
              .map(Transcript.Entry::text)
              .collect(Collectors.joining()),
          "session/prompt");
    }
    return turn.playedBy(process);
  }

  @Override
  public Lookup find(List<String> names, List<String> places, Map<String, String> environment) {
    return new Lookup(Optional.of(Path.of(names.get(0)).toAbsolutePath()), List.of());
  }
}
