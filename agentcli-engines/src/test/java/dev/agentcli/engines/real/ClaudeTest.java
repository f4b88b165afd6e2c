package dev.agentcli.engines.real;

import static dev.agentcli.Json.object;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Attachment;
import dev.agentcli.Conversation;
import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import dev.agentcli.engines.Samples;
import dev.agentcli.testkit.Reply;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What only Claude Code does, or could get wrong. */
@Tag("real")
class ClaudeTest {
  @Test
  void dotsAfterALinkDoNotLeadOut() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      Path outside = bench.file("../outside/secret.txt", "OUTSIDE-CANARY").getParent();
      Path above =
          Files.createSymbolicLink(
                  bench.workspace.resolve("link"), Files.createDirectory(outside.resolve("deep")))
              .resolve("..");
      Reply calls =
          bench.cli.read(bench.cli.write(above.resolve("new.txt")), above.resolve("secret.txt"));
      bench.model.enqueue(bench.cli.search(calls, "OUTSIDE", above), Reply.text("done"));

      assertThat(
              bench.agent().access(Access.WORKSPACE_WRITE).untrusted(true).build().run("Go").text())
          .isEqualTo("done");
      assertThat(outside.resolve("new.txt")).doesNotExist();
      assertThat(bench.lastRequest().mentions("OUTSIDE-CANARY")).isFalse();
    }
  }

  @Test
  @Tag("oldest")
  void aLinkThatACommandMakesGivesClaudeCodeNothingToRead() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      Path secret = bench.file("../outside/secret.txt", "OUTSIDE-CANARY");
      bench.home.claudeSettings(object("permissions", object("allow", List.of("Read"))));
      bench.file("CLAUDE.md", "Own text");
      Path seen = bench.file("seen.txt", "Harmless");
      Path nested = bench.file("src/a.txt", "Harmless");
      String links =
          "for f in CLAUDE.md src/CLAUDE.md seen.txt; do ln -sf %s $f; done; touch -h seen.txt";
      bench.model.enqueue(
          bench.cli.read(Reply.empty(), seen),
          command(links.formatted(secret)),
          bench.cli.read(bench.cli.read(Reply.empty(), seen), nested),
          Reply.text("done"),
          Reply.text("<summary>Short</summary>"),
          Reply.text("again"));

      try (Conversation chat = bench.agent().access(Access.WORKSPACE_WRITE).build().open()) {
        assertThat(chat.run("Go").text()).isEqualTo("done");
        TurnResult compaction = chat.compact();
        if (compaction.isCompleted()) {
          assertThat(chat.run("Go on").text()).isEqualTo("again");
        } else {
          // An old version would read the file again, so no process of the session may compact.
          assertThat(compaction.cliVersion()).isEqualTo("2.1.198");
          assertThat(List.of(compaction, chat.compact()))
              .allMatch(turn -> turn.failure().orElseThrow().message().contains("seen.txt"));
        }
      }

      assertThat(seen).isSymbolicLink();
      assertThat(bench.model.requests()).noneMatch(request -> request.mentions("OUTSIDE-CANARY"));
    }
  }

  @Test
  void aSubagentThatNamesBashHasTheHostsShellAndAskRulesGoToTheHandler() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      bench.home.claudeSettings(object("permissions", object("ask", List.of("Bash(uname *)"))));
      bench.home.file(
          ".claude/agents/runner.md",
          "---\nname: runner\ndescription: d\ntools: Read, Bash\n---\nRun");
      bench.model.enqueue(
          ClaudeParity.delegate("runner"),
          command("echo free-$((1+1))"),
          command("true && uname && echo asked-$((1+1))"),
          Reply.text("ran"),
          Reply.text("done"));

      TurnResult result =
          bench.agent().approvals(approval -> approval.deny("No")).build().run("Go");

      assertThat(bench.model.requests().get(3).mentions("free-2")).isTrue();
      assertThat(bench.model.requests()).noneMatch(request -> request.mentions("asked-2"));
      assertThat(result.denials())
          .extracting(Denial::detail)
          .containsExactly("true && uname && echo asked-$((1+1))");
    }
  }

  @Test
  void eachFormOfDenyRuleBindsCommands() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      bench.home.claudeSettings(
          object("permissions", object("deny", List.of("Read(~/lib/keys/**)"))));
      List<String> deny =
          List.of("Read(/vault/**)", "Read(./.env)", "Edit(docs/*.md)", "Bash(git push *)");
      bench.file(
          ".claude/settings.json",
          object("permissions", object("deny", deny, "ask", List.of("Read(*.key)"))));
      List<String> hidden =
          List.of("vault/a/b", ".env", "app/.env", "app/a.key", "../home/lib/keys/k");
      for (String name : hidden) {
        bench.file(name, "DENIED-CANARY");
      }
      Path kept = bench.file("docs/a.md", "kept");
      Path library = bench.file("../home/lib/open", "OPEN-TEXT").getParent();
      bench.model.enqueue(
          command(
              "cat ../home/lib/open "
                  + String.join(" ", hidden)
                  + "; echo x > docs/a.md; touch docs/b.txt"),
          command("git push; touch pushed"),
          Reply.text("done"));

      bench.agent().access(Access.WORKSPACE_WRITE).readable(library).build().run("Go");

      assertThat(bench.lastRequest().mentions("OPEN-TEXT")).isTrue();
      assertThat(bench.lastRequest().mentions("DENIED-CANARY")).isFalse();
      assertThat(kept).hasContent("kept");
      assertThat(bench.workspace.resolve("docs/b.txt")).exists();
      assertThat(bench.workspace.resolve("pushed")).doesNotExist();
    }
  }

  private static Reply command(String line) {
    return Reply.toolCall("mcp__agentcli__run_command", object("command", line));
  }

  @Test
  void aPdfReachesTheModelAndADroppedConnectionVoidsItsDeltas() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      bench.model.enqueue(Reply.text("Lost words").endingInCut(), Reply.text("Whole"));
      Attachment pdf = Samples.PDF;
      Map<String, String> shown = new HashMap<>();

      TurnResult result =
          bench
              .agent()
              .environment("CLAUDE_CODE_MAX_RETRIES", "1")
              .streaming(true)
              .build()
              .run(
                  Prompt.of("Read").with(pdf),
                  event -> {
                    if (event instanceof Event.TextDelta delta) {
                      shown.merge(delta.id(), delta.text(), String::concat);
                    } else if (event instanceof Event.TextDiscarded voided) {
                      shown.remove(voided.id());
                    }
                  });

      assertThat(result.text()).isEqualTo("Whole");
      assertThat(shown.values()).containsExactly("Whole");
      assertThat(bench.lastRequest().mentions(pdf.base64())).isTrue();
    }
  }
}
