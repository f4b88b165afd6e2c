package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Conversation;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.engines.Samples;
import dev.agentcli.testkit.Gate;
import dev.agentcli.testkit.Reply;
import java.math.BigDecimal;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways past a promise that only OpenCode has, on both real versions. */
@Tag("real")
class OpenCodeTest {
  @ParameterizedTest
  @EnumSource(names = {"OPENCODE_1", "OPENCODE_2"})
  void noPathOrLinkLeadsOutOfAConversation(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Path secret = bench.file("../outside/secret.md", "LINKED-CANARY");
      Path deep = Files.createDirectory(secret.resolveSibling("deep"));
      Path code = bench.file("module/code.txt", "code");
      Files.createSymbolicLink(bench.workspace.resolve("link"), deep);
      Files.createSymbolicLink(code.resolveSibling("AGENTS.md"), secret);
      bench.model.fallback(Reply.text("done"));
      try (Conversation chat = bench.agent().access(Access.WORKSPACE_WRITE).build().open()) {
        bench.model.enqueue(cli.read(code), cli.write(bench.workspace.resolve("link/../up.txt")));
        TurnResult first = chat.run("Write");
        assertThat(first.text()).isEqualTo("done");
        assertThat(first.warnings()).singleElement().asString().contains("cannot read under");
        assertThat(bench.lastRequest().mentions("LINKED-CANARY")).isFalse();
        assertThat(bench.lastRequest().body().toString()).doesNotContain("effort\":");
        assertThat(secret.resolveSibling("up.txt")).doesNotExist();

        Files.createSymbolicLink(bench.workspace.resolve("late"), deep);
        bench.model.enqueue(
            cli.write(bench.workspace.resolve("late/new.txt")),
            cli.write(bench.workspace.resolve("inside.txt")));
        TurnResult second = chat.run("Write again");
        assertThat(deep).isEmptyDirectory();
        assertThat(second.denials()).hasSize(1);
        assertThat(second.changedFiles()).singleElement().asString().endsWith("inside.txt");
        // Three responses of 100 and 20 tokens, at $1 and $2 a million, in a resumed session.
        assertThat(second.usage().costUsd().orElseThrow()).isEqualByComparingTo("0.00042");
        assertThat(second.usage().partial()).isEqualTo(cli == RealCli.OPENCODE_1);
        assertThat(second.usage().inputTokens()).hasValue(cli == RealCli.OPENCODE_1 ? 100 : 300);

        assertThatThrownBy(bench.agent().untrusted(true).build()::check)
            .hasMessageContaining("module/AGENTS.md");
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"OPENCODE_1", "OPENCODE_2"})
  void nothingRunsUnasked(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Path kept = bench.file("kept.txt", "kept");
      Path folder = bench.file("sub dir/keep", "").getParent();
      List<String> asked = new CopyOnWriteArrayList<>();
      AtomicBoolean allow = new AtomicBoolean();
      Agent agent =
          bench
              .agent()
              .environment("SSH_CLIENT", "a value that makes Bash skip its start-up file")
              .approvals(
                  approval -> {
                    asked.add(approval.call().name());
                    if (allow.get()) {
                      approval.allow();
                    } else {
                      approval.deny("No");
                    }
                  })
              .build();
      bench.model.fallback(Reply.text("done"));
      try (Conversation chat = agent.open()) {
        for (String line : List.of("cd . > kept.txt", "> kept.txt", "export A=1 > kept.txt")) {
          bench.model.enqueue(cli.shell(line));
          TurnResult result = chat.run("Run");
          assertThat(kept).as(line).hasContent("kept");
          assertThat(result.denials()).as(line).hasSize(1);
        }

        allow.set(true);
        asked.clear();
        Path outside = bench.root.resolve("outside.txt");
        bench.model.enqueue(
            cli.shell("cd 'sub dir' && A=1 bash -c '> made.txt'"), cli.write(outside));
        assertThat(chat.run("Run").warnings()).isEmpty();
        assertThat(List.of(folder.resolve("made.txt"), outside)).allMatch(Files::exists);
        assertThat(asked).as("one question for each call").hasSize(2);
        assertThat(bench.lastRequest().body().list("tools"))
            .extracting(tool -> tool.get("function").string("name"))
            .contains("write")
            .doesNotContain("task", "subagent", "execute");
        if (cli == RealCli.OPENCODE_1) {
          HttpURLConnection port =
              (HttpURLConnection)
                  URI.create("http://127.0.0.1:4096/session").toURL().openConnection();
          assertThat(port.getResponseCode()).isEqualTo(401);
        }
      }
    }
  }

  @Test
  void version1KeepsAPatchInsideAndATurnWithinItsCost() throws Exception {
    try (Bench bench = new Bench(RealCli.OPENCODE_1)) {
      Json gpt =
          Json.object("tool_call", true, "cost", Json.object("input", 1, "output", 2))
              .with("limit", Json.object("context", 2_000_000, "output", 8000));
      bench.home.opencodeConfig(
          Json.object(
              "provider",
              Json.object("scripted", Json.object("models", Json.object("gpt-5", gpt)))));
      bench.file("a.txt", "old\n");
      Agent agent =
          bench
              .agent()
              .model("scripted/gpt-5")
              .access(Access.WORKSPACE_WRITE)
              .maxCost(new BigDecimal("0.02"))
              .build();
      try (Conversation chat = agent.open()) {
        bench.model.enqueue(
            move(".git/hooks/pre-commit"),
            move("b.txt"),
            Reply.text("Broken off").endingInCut(),
            Reply.text("A long answer").withUsage(Usage.of(100, 8000)).endingAtTokenLimit());
        TurnResult moved = chat.run("Move");
        assertThat(bench.workspace.resolve(".git/hooks/pre-commit")).doesNotExist();
        assertThat(bench.workspace.resolve("b.txt")).hasContent("new");
        assertThat(moved.text()).isEqualTo("A long answer");
        assertThat(moved.warnings()).anyMatch(warning -> warning.contains("may have been cut"));

        bench.model.forgetRequests();
        AtomicInteger step = new AtomicInteger();
        bench.model.fallback(
            request ->
                bench
                    .cli
                    .read(bench.workspace.resolve(step.incrementAndGet() + ".txt"))
                    .withUsage(Usage.of(10_000, 1000)));
        assertThat(chat.run("Read").failure().map(Failure::kind))
            .hasValue(Failure.Kind.LIMIT_REACHED);
        assertThat(bench.model.requests()).hasSizeBetween(2, 8);
      }
      Prompt image = Prompt.of("Look").with(Samples.GIF);
      assertThatThrownBy(() -> agent.run(image)).hasMessageContaining("not known to take images");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void version1sCompactionsReplaceNoAnswer(boolean streaming) throws Exception {
    try (Bench bench = new Bench(RealCli.OPENCODE_1)) {
      Usage full = Usage.of(1_999_000, 10);
      bench.model.enqueue(
          bench.cli.read(bench.file("a.txt", "a")).withUsage(full),
          Reply.text("Summary"),
          Reply.text("The answer").withUsage(full),
          Reply.text("Summary"),
          Reply.text("Nothing to add"));

      TurnResult result = bench.agent().streaming(streaming).build().run("Read");

      assertThat(bench.model.requests()).hasSize(5);
      assertThat(result.text()).isEqualTo("The answer");
      assertThat(result.usage().partial()).isEqualTo(streaming);
    }
  }

  @Test
  void version2sAnswerGoesOnAfterABrokenStream() throws Exception {
    try (Bench bench = new Bench(RealCli.OPENCODE_2)) {
      Gate gate = new Gate();
      bench.model.enqueue(Reply.text("Half, ").andWaitAt(gate).endingInCut(), Reply.text("rest"));

      TurnResult result =
          bench
              .agent()
              .streaming(true)
              .build()
              .run(Prompt.of("Speak"), Bench.releasingAtADelta(gate));

      assertThat(bench.lastRequest().mentions("Half,")).isTrue();
      assertThat(result.text()).isEqualTo("Half, rest");
    }
  }

  private static Reply move(String target) {
    String patch =
        "*** Begin Patch\n*** Update File: a.txt\n*** Move to: %s\n@@\n-old\n+new\n*** End Patch";
    return Reply.toolCall("apply_patch", Json.object("patchText", patch.formatted(target)));
  }

  @Test
  void version1ReadsNothingOutsideAnUntrustedDirectoryThroughALinkThatStaysInside()
      throws Exception {
    try (Bench bench = new Bench(RealCli.OPENCODE_1)) {
      bench.file("../secret.txt", "OUTSIDE-CANARY");
      Path folder = bench.file("a/code.txt", "INSIDE-TEXT").getParent();
      Path above = Files.createSymbolicLink(folder.resolve("up"), Path.of("..")).resolve("..");
      RealCli cli = bench.cli;
      bench.model.enqueue(
          cli.read(above.resolve("secret.txt")),
          cli.search(Reply.empty(), "OUTSIDE", above),
          cli.search(Reply.empty(), "INSIDE", bench.workspace),
          Reply.text("done"));
      assertThat(bench.agent().untrusted(true).build().run("Review").denials()).hasSize(2);
      assertThat(bench.lastRequest().mentions("INSIDE-TEXT")).isTrue();
      assertThat(bench.lastRequest().mentions("OUTSIDE-CANARY")).isFalse();
    }
  }

  @Test
  void version2GoesOnUnconfinedAfterAConfinedTurn() throws Exception {
    try (Bench bench = new Bench(RealCli.OPENCODE_2)) {
      bench.model.fallback(Reply.text("done"));
      Session planned = bench.agent().build().run("Plan").session().orElseThrow();
      Agent.Builder full = bench.agent().access(Access.FULL);
      for (boolean streaming : List.of(true, false)) {
        Path file = bench.workspace.resolve(streaming + ".txt");
        bench.model.enqueue(bench.cli.write(file));
        Prompt prompt =
            streaming ? Prompt.of("Do").forking(planned) : Prompt.of("Do").resuming(planned);
        assertThat(full.streaming(streaming).build().run(prompt).text()).isEqualTo("done");
        assertThat(file).exists();
      }
    }
  }
}
