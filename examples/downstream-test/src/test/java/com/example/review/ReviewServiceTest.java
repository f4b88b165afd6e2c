package com.example.review;

import static dev.agentcli.testkit.assertj.AgentAssertions.assertThat;
import static dev.agentcli.testkit.assertj.AgentAssertions.assertThatEvents;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Conversation;
import dev.agentcli.Failure;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.engines.AcpEngine;
import dev.agentcli.testkit.Decision;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Fixture;
import dev.agentcli.testkit.Gate;
import dev.agentcli.testkit.Recorder;
import dev.agentcli.testkit.Results;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class ReviewServiceTest {
  @RegisterExtension static FakeAgent fake = FakeAgent.of("claude");

  @TempDir Path repository;

  @Test
  void triesAgainAfterARateLimit() throws IOException {
    Files.writeString(repository.resolve("pom.xml"), "<project/>");
    fake.next().rateLimited(Duration.ofSeconds(1));
    fake.next().readsFile("pom.xml").says("Looks fine");

    ReviewService service = new ReviewService(fake.executable(), fake.environment());

    assertThat(service.review(repository, "pom.xml")).isEqualTo("Looks fine");
    assertThat(fake.calls().get(1).prompt()).contains("pom.xml");
    assertThat(fake.calls().get(1).access()).isEqualTo(Access.READ_ONLY);
  }

  @Test
  void cancelsInTheMiddleOfATurn() throws InterruptedException {
    Gate gate = new Gate();
    fake.next().says("Working on it").waitsAt(gate).says("Done");

    try (Turn turn = fake.agent().directory(repository).build().start("Review")) {
      gate.awaitArrival();
      turn.cancel();
      assertThat(turn.result()).isCancelled().hasSession().leftNoProcess();
    }
  }

  @Test
  void fakesAnyAcpAgent() {
    AcpEngine acme = AcpEngine.of("acme", "acme-agent", "--acp");

    try (FakeAgent acmeFake = FakeAgent.of(acme)) {
      acmeFake.next().runs("mvn test", "BUILD SUCCESS").says("They pass");

      assertThat(acmeFake.agent().directory(repository).access(Access.FULL).build().run("Test it"))
          .hasText("They pass");
    }
  }

  @Test
  void editsRealFiles() {
    try (FakeAgent codex = FakeAgent.of("codex")) {
      codex.next().writesFile("NOTES.md", "Reviewed").says("Noted");
      Agent agent = codex.agent().directory(repository).access(Access.WORKSPACE_WRITE).build();

      try (Turn turn = agent.start("Leave a note")) {
        assertThatEvents(turn.events()).hasTools(ToolCall.Kind.EDIT).hasMessages("Noted");
        assertThat(turn.result()).hasText("Noted").hasChangedFiles("NOTES.md");
      }
      assertThat(repository.resolve("NOTES.md")).hasContent("Reviewed");
    }
  }

  @Test
  void conversesAndAsksForApproval() {
    fake.next().says("I would add a note");
    fake.next().asksToWrite("NOTES.md", "Reviewed").asksToRun("git push", "").says("Noted");
    Agent agent =
        fake.agent()
            .directory(repository)
            .approvals(
                request -> {
                  if (request.call().kind() == ToolCall.Kind.EDIT) {
                    request.allow();
                  } else {
                    request.deny("No commands");
                  }
                })
            .build();

    try (Conversation chat = agent.open()) {
      chat.run("What next?");
      chat.run("Do it");
    }

    assertThat(repository.resolve("NOTES.md")).hasContent("Reviewed");
    assertThat(fake.decisions()).contains(new Decision("git push", false, "No commands"));
    assertThat(fake.calls().get(1).pid()).isEqualTo(fake.calls().get(0).pid());
  }

  record Review(boolean approved) {}

  @Test
  void givesATypedAnswer() {
    fake.next()
        .callsMcpTool("tracker", "find", Json.object("id", 7), "Open")
        .answers(Json.object("approved", true));
    McpServer tracker = McpServer.stdio("tracker", "tracker-server");
    Agent agent = fake.agent().directory(repository).mcpServer(tracker).build();

    assertThat(agent.run("Review", Review.class).value()).isEqualTo(new Review(true));
    assertThat(fake.calls().get(0).mcpServers()).containsExactly(tracker);
  }

  @Test
  void commentsOnAFailureWithNoProcess() {
    TurnResult result = Results.failed(Failure.Kind.AUTHENTICATION, "Not signed in");

    assertThat(ReviewService.comment(result)).isEqualTo("No review: Not signed in");
  }

  @Test
  void recordsATurnAndReplaysIt(@TempDir Path fixtures) {
    // To record the real CLI, start from Agent.builder("claude").
    Agent.Builder builder = fake.agent().directory(repository);
    fake.next().replays("demo");
    Path file = fixtures.resolve("review.jsonl");

    Recorder recorder = new Recorder();
    Agent agent = builder.launcher(recorder).build();
    TurnResult result = agent.run("Why does add(2, 2) return 0?");
    recorder.fixture(agent, result).write(file);

    fake.next().replays(Fixture.read(file));

    assertThat(fake.agent().directory(repository).build().run("Why?")).hasText(result.text());
  }

  record Lookup(String id) {}

  @Test
  void callsOurToolAndIsStoppedByOurHook() {
    List<String> asked = new CopyOnWriteArrayList<>();
    HostTool find = HostTool.of("find", "Finds a ticket", Lookup.class, in -> asked.add(in.id()));
    fake.next()
        .callsHostTool("find", Json.object("id", "T-1"))
        .writesFile("a.pem", "")
        .says("Done");
    Agent agent =
        fake.agent()
            .directory(repository)
            .access(Access.WORKSPACE_WRITE)
            .tool(find)
            .beforeTool(
                call ->
                    call.kind() == ToolCall.Kind.EDIT
                        ? ToolDecision.deny("No keys")
                        : ToolDecision.proceed())
            .build();

    assertThat(agent.run("Fix T-1").denials()).hasSize(1);
    assertThat(asked).containsExactly("T-1");
    assertThat(repository.resolve("a.pem")).doesNotExist();
  }
}
