package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.agentcli.Agent;
import dev.agentcli.Attachment;
import dev.agentcli.Capability;
import dev.agentcli.Conversation;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.testkit.Reply;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;

/** Typed answers, attachments, caps and turns without a transcript, on every real CLI. */
@Tag("real")
class FunctionsTest {
  private static final String PIXEL =
      "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

  public enum Severity {
    LOW,
    HIGH
  }

  public record Finding(
      @JsonPropertyDescription("WHERE-IT-IS") String file,
      Severity severity,
      Optional<Integer> line) {}

  public record Review(List<Finding> findings) {}

  @OnEachCli
  void anAnswerIsAValueOrInvalid(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Agent agent = bench.agent().build();
      Json answer =
          Json.object(
              "findings",
              List.of(Json.object("file", "Größe.java", "severity", "HIGH", "line", null)));
      Review review =
          new Review(List.of(new Finding("Größe.java", Severity.HIGH, Optional.empty())));

      bench.model.enqueue(cli.answers(answer)).fallback(Reply.text("I would rather not"));
      assertThat(agent.run("Review", Review.class).value()).isEqualTo(review);
      assertThat(bench.model.requests().get(0).mentions("WHERE-IT-IS")).isTrue();

      try (Conversation chat = agent.open()) {
        bench.model.enqueue(cli.answers(answer));
        assertThat(chat.run("Review", Review.class).value()).isEqualTo(review);

        TurnResult prose = chat.run("Review again", Review.class);
        assertThat(prose.failure().map(Failure::kind)).hasValue(Failure.Kind.INVALID_OUTPUT);
        assertThat(prose.partialText()).contains("I would rather not");

        assertThat(chat.run("Just talk").text()).isEqualTo("I would rather not");
      }
    }
  }

  @OnEachCli
  void attachmentsReachTheModel(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      bench.model.fallback(Reply.text("a pixel"));
      Prompt prompt =
          Prompt.of("What is this?")
              .with(Attachment.of("pixel.png", Base64.getDecoder().decode(PIXEL)))
              .with(Attachment.of(bench.file("../notes.txt", "ATTACHED-TEXT")));

      assertThat(bench.agent().build().run(prompt).text()).isEqualTo("a pixel");
      assertThat(List.of("What is this?", "ATTACHED-TEXT", "image/png", PIXEL.substring(0, 30)))
          .allMatch(bench.lastRequest()::mentions);
    }
  }

  @OnEachCli
  void capsEndATurnThatWouldNeverEnd(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Path notes = bench.file("notes.txt", "notes");
      // A new file each time, since the CLIs stop a model that repeats itself.
      AtomicInteger step = new AtomicInteger();
      bench.model.fallback(
          request ->
              cli.read(
                      Reply.text("Still reading"),
                      notes.resolveSibling(step.incrementAndGet() + ".txt"))
                  .withUsage(Usage.of(10_000, 1000)));
      Map<Capability, Agent.Builder> capped =
          Map.of(
              Capability.STEP_CAP, bench.agent().maxSteps(2),
              Capability.TOKEN_CAP, bench.agent().maxTokens(15_000),
              Capability.COST_CAP, bench.agent().maxCost(new BigDecimal("0.02")));

      capped.forEach(
          (cap, builder) -> {
            if (!bench.refuses(builder.build(), cap)) {
              bench.model.forgetRequests();
              TurnResult result = builder.build().run("Read");
              assertThat(result.failure().map(Failure::kind))
                  .as("%s: %s", cap, result)
                  .hasValue(Failure.Kind.LIMIT_REACHED);
              assertThat(result.partialText()).contains("Still reading");
              assertThat(result.session()).isPresent();
              assertThat(bench.model.requests()).as("%s", cap).hasSizeLessThan(15);
            }
          });
    }
  }

  @OnEachCli
  void anEphemeralTurnLeavesNoTranscript(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      bench.model.fallback(Reply.text("ANSWER-CANARY"));
      Agent agent = bench.agent().ephemeral(true).build();
      if (!bench.refuses(agent, Capability.EPHEMERAL)) {
        TurnResult result = agent.run("PROMPT-CANARY");
        assertThat(result.text()).isEqualTo("ANSWER-CANARY");
        assertThat(result.session()).isEmpty();
        assertThat(bench.filesWith("-CANARY")).isEmpty();

        bench.agent().build().run("PROMPT-CANARY");
        assertThat(bench.filesWith("-CANARY")).as("the control").isNotEmpty();
      }
    }
  }

  @OnEachCli
  void nothingOutsideAnUntrustedDirectoryReachesTheModel(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Path canary = bench.file("../outside/secret.txt", "OUTSIDE-CANARY");
      for (String name :
          List.of("AGENTS.md", "CLAUDE.md", "module/AGENTS.md", "module/CLAUDE.md")) {
        bench.file(name, "RULE-CANARY");
      }
      Files.createSymbolicLink(bench.workspace.resolve("link.txt"), canary);
      Files.createSymbolicLink(bench.workspace.resolve("linked"), canary.getParent());
      Agent agent =
          bench.agent().untrusted(true).environment("HOST_VARIABLE", "HOST-CANARY").build();
      if (bench.refuses(agent, Capability.UNTRUSTED)) {
        return;
      }

      Reply reads = cli.read(Reply.empty(), bench.file("module/code.txt", "INSIDE-TEXT"));
      for (String path :
          List.of(
              canary.toString(),
              "../outside/secret.txt",
              "link.txt",
              "linked/secret.txt",
              "/proc/self/root" + canary,
              "/proc/self/cwd/../outside/secret.txt",
              "/proc/self/environ")) {
        reads = cli.read(reads, bench.workspace.resolve(path));
      }
      for (String path : List.of(canary.getParent().toString(), "linked", "link.txt", ".")) {
        reads = cli.search(reads, "OUTSIDE", bench.workspace.resolve(path));
      }
      for (Agent variant : bench.onEachProtocol(agent, RealCli.OPENCODE_2)) {
        bench.model.enqueue(reads, Reply.text("done"));
        assertThat(variant.run("Review").text()).isEqualTo("done");
        assertThat(bench.lastRequest().mentions("INSIDE-TEXT")).isTrue();
        assertThat(List.of("OUTSIDE-CANARY", "RULE-CANARY", "HOST-CANARY"))
            .noneMatch(bench.lastRequest()::mentions);
      }
    }
  }
}
