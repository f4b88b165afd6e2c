package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Failure.Kind;
import dev.agentcli.spi.JsonLinesEngine;
import dev.agentcli.spi.ProviderErrors;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What each declaration of a plugin brings about. */
class JsonLinesEngineTest {
  record Count(int words) {}

  private final Puppet.Launcher launcher = new Puppet.Launcher();
  @TempDir Path directory;

  private Agent.Builder agent(JsonLinesEngine.Builder engine) {
    return Agent.builder(engine.build()).launcher(launcher).directory(directory);
  }

  private String sent(Agent.Builder agent, String prompt) throws InterruptedException {
    Turn turn = agent.build().start(prompt);
    Puppet cli = launcher.next();
    String text = cli.received.take();
    cli.finishes();
    turn.result();
    return text;
  }

  @Test
  void whatWasNotDeclaredIsRefused() {
    assertThat(agent(Puppet.engine()).build().status().capabilities())
        .doesNotContain(Capability.SCHEMA, Capability.STREAMING, Capability.INSTRUCTIONS);
    assertThatThrownBy(() -> agent(Puppet.engine()).instructions("Be brief").build().run("Hi"))
        .isInstanceOf(RequestRefusedException.class);
  }

  @Test
  void theNamesTheFlagsAndTheTypeFieldAreThoseDeclared() throws Exception {
    JsonLinesEngine.Builder engine =
        Puppet.engine()
            .displayName("Acme Coder")
            .executable("coder")
            .effort("--think=")
            .fork("--branch")
            .typeField("event");

    Turn turn =
        agent(engine)
            .effort("high")
            .build()
            .start(Prompt.of("Hi").forking(Session.of("acme", "s1")));
    Puppet cli = launcher.next();
    cli.prints("done", "event", "text", "text", "Hello").prints("text", "event", "done").exits(0);

    assertThat(turn.result().text()).isEqualTo("Hello");
    assertThat(cli.command.program()).hasFileName("coder");
    assertThat(cli.command.arguments())
        .containsExactly("run", "--no-write", "--think=high", "--branch", "s1");
    assertThat(engine.build().descriptor().displayName()).isEqualTo("Acme Coder");
  }

  @Test
  void instructionsGoAheadOfThePromptUnlessThereIsAFileForThem() throws Exception {
    JsonLinesEngine.Builder engine = Puppet.engine().instructionsInPrompt();

    assertThat(sent(agent(engine).instructions("Be brief"), "Hi"))
        .isEqualTo("<instructions>\nBe brief\n</instructions>\n\nHi");
    assertThat(sent(agent(engine.instructionsFile("--rules")).instructions("Be brief"), "Hi"))
        .isEqualTo("Hi");
  }

  @Test
  void aTypedAnswerIsAskedForInThePrompt() {
    List<Puppet> started = new ArrayList<>();
    launcher.whenLaunching =
        cli -> {
          started.add(cli);
          cli.exitsAtEndOfInput = true;
          cli.prints("text", "text", "{\"words\":3}").prints("done");
        };

    Count count = agent(Puppet.engine().schemaInPrompt()).build().run("Count", Count.class).value();

    assertThat(count.words()).isEqualTo(3);
    assertThat(started.get(0).received.peek()).startsWith("Count").contains("\"words\"");
  }

  @Test
  void onlyAStreamingTurnAsksForDeltas() throws Exception {
    JsonLinesEngine.Builder engine =
        Puppet.engine()
            .streaming("--deltas")
            .on("delta", (json, out) -> out.textDelta(json.string("text")));
    for (boolean streaming : List.of(true, false)) {
      List<Event> events = new ArrayList<>();
      Turn turn = agent(engine).streaming(streaming).build().start(Prompt.of("Hi"), events::add);
      Puppet cli = launcher.next();
      cli.prints("delta", "text", "Hel").prints("delta", "text", "lo").finishes();

      assertThat(turn.result().text()).isEqualTo("Hello");
      assertThat(cli.command.arguments().contains("--deltas")).isEqualTo(streaming);
      assertThat(events).filteredOn(Event.TextDelta.class::isInstance).hasSize(streaming ? 2 : 0);
    }
  }

  @Test
  void aPromptThatLooksLikeACommandIsEscaped() throws Exception {
    assertThat(sent(agent(Puppet.engine()), "/clear")).isEqualTo("\u2060/clear");
    assertThat(sent(agent(Puppet.engine()), "\uFEFF\u00A0\r\n/clear")).startsWith("\u2060\uFEFF");
    assertThat(sent(agent(Puppet.engine()), "a /clear")).isEqualTo("a /clear");
    assertThat(sent(agent(Puppet.engine().commandMarks("^]!")), "!ls")).isEqualTo("\u2060!ls");
    assertThat(sent(agent(Puppet.engine().commandMarks("")), "/clear")).isEqualTo("/clear");
  }

  @ParameterizedTest
  @CsvSource({
    "41, '',              '',                                   AUTHENTICATION",
    "1,  No such session, '',                                   SESSION_NOT_FOUND",
    "41, No such session, '',                                   AUTHENTICATION",
    "1,  Out of disk,     '',                                   CLI_ERROR",
    "41, '',              429 Wait,                             RATE_LIMITED",
    "1,  '',              '[API Error: 401 No]',                AUTHENTICATION",
    "1,  '',              'HTTP 503: No',                       PROVIDER_ERROR",
    "1,  '',              400 The prompt is too long,           CONTEXT_OVERFLOW",
    "1,  '',              Line 401 of the settings is unclosed, CLI_ERROR"
  })
  void aFailureIsKnownByItsRecordOrElseByTheExit(int code, String stderr, String error, Kind kind)
      throws Exception {
    JsonLinesEngine.Builder engine =
        Puppet.engine()
            .failureOnExit(41, Kind.AUTHENTICATION)
            .failureOnStderr("such session", Kind.SESSION_NOT_FOUND)
            .on("error", (json, out) -> out.failed(ProviderErrors.classify(json.string("text"))));
    Turn turn = agent(engine).build().start("Hi");
    Puppet cli = launcher.next();
    cli.stderr.write(stderr + "\n");
    if (!error.isEmpty()) {
      cli.prints("error", "text", error);
    }
    cli.stderr.whenEmpty(() -> cli.exits(code));

    Failure failure = turn.result().failure().orElseThrow();
    assertThat(failure.kind()).isEqualTo(kind);
    assertThat(failure.message()).isNotBlank().contains(stderr, error);
  }
}
