package dev.agentcli.testkit.internal.cli.gemini;

import static dev.agentcli.testkit.internal.cli.Wire.cached;
import static dev.agentcli.testkit.internal.cli.Wire.input;
import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.merged;
import static dev.agentcli.testkit.internal.cli.Wire.output;
import static dev.agentcli.testkit.internal.cli.Wire.thought;
import static dev.agentcli.testkit.internal.cli.Wire.written;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.internal.cli.ChatWire;
import dev.agentcli.testkit.internal.cli.FakeCli;
import dev.agentcli.testkit.internal.cli.HomeFiles;
import dev.agentcli.testkit.internal.cli.Sessions;
import dev.agentcli.testkit.internal.record.Transcript;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What Gemini CLI writes beside the protocol: the model's responses, and the transcript. */
final class GeminiFiles implements ChatWire {
  /** Telemetry has its own words for why a response ended. */
  private static final Map<String, String> MEASURED_AS =
      Map.of("STOP", "stop", "MAX_TOKENS", "length", "SAFETY", "content_filter");

  private final FakeCli cli;
  private final Optional<Path> recording;
  private final Optional<Path> telemetry;

  GeminiFiles(FakeCli cli, Optional<String> recording) {
    this.cli = cli;
    this.recording = recording.map(cli::resolve);
    telemetry =
        Optional.ofNullable(cli.process.environment().get("GEMINI_TELEMETRY_OUTFILE"))
            .map(cli::resolve);
  }

  void responded(Usage usage, String finishReason) {
    long prompt = input(usage) + cached(usage) + written(usage);
    respondedAs(
        json(
            "{'role':'main','finish_reasons':[$],'input_token_count':$,'cached_content_token_count':$,'output_token_count':$,'thoughts_token_count':$}",
            finishReason,
            prompt,
            cached(usage),
            output(usage),
            thought(usage)));
  }

  /**
   * Reports the responses of a turn that was recorded with no file of them: from its telemetry, or
   * else from its records. With none, a host would take the turn for one that a hook has halted.
   */
  void respondedAsIn(List<Transcript.Entry> turn) {
    String measures =
        turn.stream()
            .filter(entry -> entry.channel() == Transcript.Channel.FILE)
            .map(entry -> entry.json().string("text"))
            .collect(Collectors.joining());
    if (!measures.isEmpty()) {
      Stream.of(measures.split("(?<=\n}\n)"))
          .map(record -> Json.parse(record).get("attributes"))
          .filter(event -> event.string("event.name").equals("gemini_cli.api_response"))
          .forEach(this::respondedAs);
      return;
    }
    long responses = 0;
    for (Transcript.Entry entry : turn) {
      Json result = entry.json().get("result");
      if (entry.json().get("params").get("update").string("sessionUpdate").equals("usage_update")) {
        responses++;
      } else if (result.string("stopReason").equals("end_turn")) {
        // Only the sum of their tokens is known.
        for (; responses > 1; responses--) {
          responded(Usage.of(0, 0), "STOP");
        }
        Json sum = result.get("usage");
        respondedAs(
            json(
                "{'role':'main','finish_reasons':['STOP'],'input_token_count':$,'cached_content_token_count':$,'output_token_count':$,'thoughts_token_count':$}",
                sum.integer("inputTokens").orElse(0),
                sum.integer("cachedReadTokens").orElse(0),
                sum.integer("outputTokens").orElse(0),
                sum.integer("thoughtTokens").orElse(0)));
      }
    }
  }

  /** Reports the response that an event of the telemetry describes. */
  private void respondedAs(Json event) {
    Json counts =
        json(
            "{'promptTokenCount':$,'cachedContentTokenCount':$,'candidatesTokenCount':$,'thoughtsTokenCount':$}",
            event.integer("input_token_count").orElse(0),
            event.integer("cached_content_token_count").orElse(0),
            event.integer("output_token_count").orElse(0),
            event.integer("thoughts_token_count").orElse(0));
    // Telemetry says "stop" of every chunk that has no reason.
    String reason =
        event.list("finish_reasons").stream()
            .map(Json::string)
            .reduce((earlier, later) -> later.equals("stop") ? earlier : later)
            .orElse("");
    Json line =
        event.string("role").equals("main")
            ? json(
                "{'method':'generateContentStream','response':[{'candidates':[{'finishReason':$}],'usageMetadata':$}]}",
                reason,
                counts)
            : json(
                "{'method':'generateContent','response':{'candidates':[{'content':{'parts':[{'text':$}]}}],'usageMetadata':$}}",
                event.string("role").equals("utility_compressor") ? "Summary" : "{}",
                counts);
    recorded(line + "\n");
    measured(event.with("finish_reasons", List.of(MEASURED_AS.getOrDefault(reason, reason))));
  }

  void recorded(String lines) {
    recording.ifPresent(file -> HomeFiles.append(file, lines));
  }

  /** With a Google account, a host learns of responses from telemetry. */
  private void measured(Json attributes) {
    Json event = attributes.with("event.name", "gemini_cli.api_response");
    telemetry.ifPresent(file -> HomeFiles.append(file, "{\n\"attributes\": " + event + "\n}\n"));
  }

  @Override
  public void compacted() {
    recorded(
        json(
                "{'method':'generateContent','response':{'candidates':[{'content':{'parts':[{'text':'Summary'}]}}]}}")
            + "\n");
    measured(Json.object("role", "utility_compressor"));
  }

  @Override
  public void remembered(List<Sessions.Entry> history) {
    Sessions.Entry entry = history.get(history.size() - 1);
    switch (entry.kind()) {
      case USER -> save(message(entry.id(), "user", entry.text()));
      case MODEL ->
          save(
              message(entry.id(), "gemini", entry.text())
                  .with("model", cli.nextCall.model.orElse(Gemini.MODEL)));
      case COMPACTION -> {
        save(message(entry.id() + "-summary", "user", "Summary"));
        save(message(entry.id(), "gemini", "Got it. Thanks for the summary"));
        save(Json.object("$patch", Json.object()));
      }
    }
  }

  private static Json message(String id, String type, String text) {
    return json("{'id':$,'type':$,'content':[{'text':$}]}", id, type, text);
  }

  /** Saves what the model is told of a command, which alone has its exit code. */
  void toldOf(String callId, String text) {
    save(
        json(
            "{'toolCalls':[{'id':$,'result':[{'functionResponse':{'response':{'output':$}}}]}]}",
            callId,
            text));
  }

  private void save(Json record) {
    HomeFiles.home(cli, "GEMINI_CLI_HOME")
        .ifPresent(home -> HomeFiles.append(transcript(home.resolve(".gemini")), record + "\n"));
  }

  private Path transcript(Path folder) {
    String directory = PathText.of(cli.nextCall.directory);
    String key = File.separatorChar == '/' ? directory : directory.toLowerCase(Locale.ROOT);
    String project = UUID.nameUUIDFromBytes(key.getBytes(UTF_8)).toString();
    Path file =
        folder.resolve(
            "tmp/%s/chats/session-fake-%s.jsonl".formatted(project, cli.session().substring(0, 8)));
    if (!Files.exists(file)) {
      Path index = folder.resolve("projects.json");
      synchronized (cli.state) {
        Json known = Files.exists(index) ? cli.jsonOrFile(PathText.of(index)) : Json.object();
        HomeFiles.replace(
            index, merged(known, json("{'projects':{$:$}}", key, project)).toString());
      }
      HomeFiles.append(file, Json.object("sessionId", cli.session()) + "\n");
      cli.sessions.keepIn(cli.session(), file);
    }
    return file;
  }
}
