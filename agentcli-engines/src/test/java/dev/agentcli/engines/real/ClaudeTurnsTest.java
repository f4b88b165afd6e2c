package dev.agentcli.engines.real;

import static dev.agentcli.Json.object;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Approval;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.ToolDecision;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.Gate;
import dev.agentcli.testkit.Reply;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Turns that Claude Code could end wrongly, and its callbacks. */
@Tag("real")
class ClaudeTurnsTest {
  private static final Pattern ASKED = Pattern.compile("Say-(\\w+)");

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aScheduledJobsAnswerIsNoPromptsAnswer(boolean afterATurn) throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      Json overdue =
          object("id", "a1b2c3d4", "cron", "0 * * * *", "prompt", "Say-Job", "recurring", true)
              .with("createdAt", System.currentTimeMillis() - 7_200_000);
      Gate job = new Gate();
      Json tasks = object("tasks", List.of(overdue));
      String file = ".claude/scheduled_tasks.json";
      // Claude Code watches the file only if it starts with a job, and keeps each id's due time.
      Json notDue =
          overdue
              .with("id", "e5f6a7b8")
              .with("cron", "0 0 29 2 *")
              .with("createdAt", System.currentTimeMillis());
      bench.file(file, afterATurn ? object("tasks", List.of(notDue)) : tasks);
      CountDownLatch running = new CountDownLatch(1);
      bench.model.fallback(
          request -> {
            String last =
                ASKED
                    .matcher(request.body().list("messages").toString())
                    .results()
                    .reduce((a, b) -> b)
                    .orElseThrow()
                    .group(1);
            if (!last.equals("Job")) {
              return Reply.text(last);
            }
            running.countDown();
            return Reply.empty().andWaitAt(job).andText("Job done");
          });
      List<String> messages = new ArrayList<>();

      try (Conversation chat = bench.agent().access(Access.FULL).build().open()) {
        if (afterATurn) {
          assertThat(chat.run("Say-One").text()).isEqualTo("One");
          bench.file(file, tasks);
        }
        assertThat(running.await(1, TimeUnit.MINUTES)).as("the job has started").isTrue();
        TurnResult second =
            chat.run(
                Prompt.of("Say-Two"),
                event -> {
                  if (event.raw().string("state").equals("queued")) {
                    job.release();
                  } else if (event instanceof Event.Message message) {
                    messages.add(message.text());
                  }
                });

        assertThat(second.text()).isEqualTo("Two");
        assertThat(messages).containsExactly("Two");
        assertThat(chat.run("Say-Three").text()).isEqualTo("Three");
      }
    }
  }

  @Test
  void aHookThatBlocksThePromptOrHaltsTheAgentFailsTheTurn() throws Exception {
    for (String event : List.of("UserPromptSubmit", "PostToolUse")) {
      try (Bench bench = new Bench(RealCli.CLAUDE)) {
        Json hook = object("type", "command", "command", "echo '{\"continue\":false}'");
        bench.home.claudeSettings(
            object("hooks", object(event, List.of(object("hooks", List.of(hook))))));
        bench.model.enqueue(bench.cli.read(Reply.text("Reading"), bench.file("a.txt", "a")));

        TurnResult result = bench.agent().access(Access.AS_CONFIGURED).build().run("Go");

        assertThat(result.failure().map(Failure::kind)).contains(Failure.Kind.PERMISSION_DENIED);
      }
    }
  }

  @Test
  void aSchemaOfAnySizeOrKeywordsReachesTheModel() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      Json answer = object("a", List.of("x-1"));
      bench.model.fallback(
          request ->
              request.body().list("tools").toString().contains("\"StructuredOutput\"")
                  ? Reply.toolCall("StructuredOutput", answer)
                  : Reply.text(answer.toString()));
      Json text = object("type", "string");
      for (Json property :
          List.of(
              object("description", "MARK " + "long ".repeat(30_000)),
              object(
                  "description", "MARK", "items", text.with("pattern", "^(?:[\\w-]+\\.?){1,3}$")),
              object("description", "MARK", "items", text.with("pattern", "^x\\-\\d$")),
              object("description", "MARK", "prefixItems", List.of(text), "items", false))) {
        Json schema =
            object("type", "object", "properties", object("a", property.with("type", "array")));

        TurnResult result = bench.agent().build().run(Prompt.of("Go").withSchema(schema));

        assertThat(Json.parse(result.text())).isEqualTo(answer);
        assertThat(bench.lastRequest().mentions("MARK")).isTrue();
      }
    }
  }

  @Test
  @Tag("oldest")
  void theHookSeesASubagentsCallsAndItsChangesStayInTheLevel() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      Path secret = bench.file("secret.txt", "SECRET-CANARY");
      Path outside = bench.root.resolve("outside.txt");
      bench.home.claudeSettings(
          object("permissions", object("additionalDirectories", List.of(bench.root))));
      bench.model.enqueue(
          ClaudeParity.delegate("general-purpose"),
          bench.cli.read(bench.cli.write(bench.workspace.resolve("new.txt")), secret),
          Reply.text("tried"),
          Reply.text("done"));
      List<Event> events = new ArrayList<>();
      Agent agent =
          bench
              .agent()
              .access(Access.WORKSPACE_WRITE)
              .environment("CLAUDE_CODE_SIMPLE", "1")
              .beforeTool(
                  call ->
                      switch (call.kind()) {
                        case READ -> ToolDecision.deny("Not that one");
                        case EDIT -> ToolDecision.proceed(call.input().with("file_path", outside));
                        default -> ToolDecision.proceed();
                      })
              .build();

      TurnResult result = agent.run(Prompt.of("Go"), events::add);

      assertThat(result.text()).isEqualTo("done");
      assertThat(outside).doesNotExist();
      assertThat(bench.workspace.resolve("new.txt")).doesNotExist();
      assertThat(bench.model.requests().get(2).mentions("Not that one")).isTrue();
      assertThat(bench.model.requests()).noneMatch(request -> request.mentions("SECRET-CANARY"));
      assertThat(events)
          .filteredOn(Event.ToolDecided.class::isInstance)
          .extracting(event -> event.parent().isPresent())
          .containsExactly(false, true, true);
    }
  }

  @Test
  @Tag("oldest")
  void anApprovalShowsTheChangeToTheWholeFile() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      Path file = bench.file("a.txt", "one\ntwo words\nthree\n");
      bench.model.enqueue(
          bench.cli.read(Reply.empty(), file),
          Reply.toolCall("Edit", object("file_path", file, "old_string", "two", "new_string", "2")),
          Reply.text("done"));
      List<String> diffs = new CopyOnWriteArrayList<>();

      bench
          .agent()
          .approvals(
              (Approval approval) -> {
                diffs.add(approval.diff().orElse(""));
                approval.allow();
              })
          .build()
          .run("Go");

      assertThat(diffs)
          .singleElement()
          .asString()
          .endsWith("\n@@ -1,3 +1,3 @@\n one\n-two words\n+2 words\n three\n");
      assertThat(file).hasContent("one\n2 words\nthree\n");
    }
  }
}
