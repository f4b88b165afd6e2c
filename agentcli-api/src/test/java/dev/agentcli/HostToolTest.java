package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class HostToolTest extends HostFixture {
  record Lookup(String id) {}

  record Ticket(String id, Optional<String> owner, LocalDate due, Json extra) {}

  static class Tracker {
    @HostTool.Method(value = "Adds a comment", name = "add_comment")
    String comment(
        @HostTool.Parameter(name = "on", description = "The tickets") List<Lookup> tickets,
        @HostTool.Parameter(name = "text") Optional<String> text,
        @HostTool.Parameter(name = "stars") @Nullable Integer stars,
        Turn turn) {
      return tickets.get(0).id() + " " + text + " " + stars + " " + turn.prompt().text();
    }

    @HostTool.Method("Fails")
    void fail() throws IOException {
      throw new IOException("No network");
    }
  }

  private static @Nullable Object find(Lookup input) throws IOException {
    return switch (input.id()) {
      case "text" -> "as \"it\" is";
      case "none" -> null;
      case "image" -> Attachment.of("a.png", AttachmentTest.PNG);
      case "later" -> CompletableFuture.completedFuture(List.of(1));
      case "checked" -> throw new IOException("The tracker is down");
      case "error" -> throw new StackOverflowError();
      default ->
          new Ticket(input.id(), Optional.empty(), LocalDate.of(2020, 1, 2), Json.object("a", 1));
    };
  }

  private static final HostTool FIND =
      HostTool.of("find", "Finds it", Lookup.class, HostToolTest::find);

  private static void call(Puppet cli, String id, String tool, Json input) {
    cli.prints(
        "mcp",
        "message",
        Json.object(
            "id",
            id,
            "method",
            "tools/call",
            "params",
            Json.object("name", tool, "arguments", input)));
  }

  private static String result(Puppet cli) throws InterruptedException {
    Json result = Json.parse(cli.received.take()).get("result");
    Json block = result.list("content").get(0);
    return (result.isTrue("isError") ? "error: " : "")
        + block.string("text")
        + block.string("mimeType");
  }

  private static String result(Puppet cli, String tool, Object... input)
      throws InterruptedException {
    call(cli, "1", tool, Json.object(input));
    return result(cli);
  }

  @Test
  void theModelGetsTextJsonAnImageOrAnErrorWithNoStackTrace() throws Exception {
    try (Turn turn = agent().tool(FIND).build().start("question")) {
      Puppet cli = started();

      assertThat(result(cli, "find", "id", "text")).isEqualTo("as \"it\" is");
      assertThat(result(cli, "find", "id", "T"))
          .isEqualTo("{\"id\":\"T\",\"owner\":null,\"due\":\"2020-01-02\",\"extra\":{\"a\":1}}");
      assertThat(result(cli, "find", "id", "none")).isEqualTo("null");
      assertThat(result(cli, "find", "id", "later")).isEqualTo("[1]");
      assertThat(result(cli, "find", "id", "image")).isEqualTo("image/png");
      assertThat(result(cli, "find", "id", "checked")).isEqualTo("error: The tracker is down");
      assertThat(result(cli, "find", "id", "error"))
          .isEqualTo("error: The tool failed with StackOverflowError");
      assertThat(result(cli, "find", "id", 1))
          .startsWith("error: The input does not match the schema: $/id");
      assertThat(result(cli, "other")).isEqualTo("error: There is no tool named other");
      assertThat(answer(turn, cli, "done").warnings()).isEmpty();
    }
  }

  @Test
  void annotatedMethodsAndRawSchemasAreToolsToo() throws Exception {
    Json schema = Json.parse("{\"type\":\"object\",\"properties\":{\"n\":{\"minimum\":1}}}");
    List<HostTool> methods = HostTool.allOf(new Tracker() {});
    try (Turn unused =
        agent()
            .tools(methods)
            .tool(HostTool.of("echo", "Echoes", schema, in -> in))
            .build()
            .start("question")) {
      Puppet cli = started();

      assertThat(result(cli, "add_comment", "on", List.of(Json.object("id", "T"))))
          .isEqualTo("T Optional.empty null question");
      assertThat(result(cli, "add_comment", "text", "a")).contains("error", "'on'");
      assertThat(result(cli, "fail")).isEqualTo("error: No network");
      assertThat(result(cli, "echo", "n", 2)).isEqualTo("{\"n\":2}");
      assertThat(result(cli, "echo", "n", 0)).startsWith("error");
    }
    assertThat(methods.get(0).schema().get("properties").get("on").string("description"))
        .isEqualTo("The tickets");
  }

  @Test
  void callsRunSideBySideAndAreInterruptedByTheCliOrACancel() throws Exception {
    CyclicBarrier together = new CyclicBarrier(3);
    List<CountDownLatch> interrupted = List.of(new CountDownLatch(1), new CountDownLatch(1));
    HostTool waits =
        HostTool.of(
            "wait",
            "Waits",
            int.class,
            index -> {
              try {
                together.await();
                return new CompletableFuture<>().get();
              } finally {
                interrupted.get(index).countDown();
              }
            });
    try (Turn turn = agent().tool(waits).build().start("question")) {
      Puppet cli = started();
      call(cli, "a", "wait", Json.object("value", 0));
      call(cli, "b", "wait", Json.object("value", 1));
      together.await();

      cli.prints(
          "mcp",
          "message",
          Json.object(
              "method", "notifications/cancelled", "params", Json.object("requestId", "a")));
      interrupted.get(0).await();
      assertThat(interrupted.get(1).getCount()).isOne();
      turn.cancel();
      interrupted.get(1).await();
      assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
    }
  }

  @Test
  void aCallIsAnEventUnderTheToolsOwnName() throws Exception {
    Turn turn = agent().tool(FIND).build().start("question");
    Puppet cli = started();
    List<String> names =
        List.of(
            "mcp__agentcli__find",
            "agentcli_find",
            "agentcli-find",
            "mcp_agentcli_find",
            "agentcli.find",
            "agentcli_other",
            "mcp__own__find");
    names.forEach(name -> cli.prints("tool", "id", name, "name", name));
    cli.prints("done");

    assertThat(events(turn, Event.ToolStarted.class))
        .map(tool -> tool.kind() + " " + tool.name())
        .containsExactly(
            "MCP find",
            "MCP find",
            "MCP find",
            "MCP find",
            "MCP find",
            "SHELL agentcli_other",
            "SHELL mcp__own__find");
  }

  @Test
  void mistakesAreRefusedWhereTheyAreMade() {
    assertThatThrownBy(() -> HostTool.of("a b", "x", Lookup.class, Lookup::id))
        .hasMessageContaining("\"a b\"");
    assertThatThrownBy(() -> HostTool.of("a", " ", Lookup.class, Lookup::id))
        .hasMessageContaining("description");
    assertThatThrownBy(() -> HostTool.of("a", "x", Json.object("type", "text"), in -> in))
        .hasMessageContaining("not a valid JSON Schema");
    assertThatThrownBy(() -> HostTool.allOf("text")).hasMessageContaining("@HostTool.Method");
    assertThatThrownBy(() -> agent().tool(FIND).tool(FIND)).hasMessageContaining("already");
    assertThatThrownBy(agent().tool(FIND).mcpServer(McpServer.stdio("agentcli", "x"))::build)
        .hasMessageContaining("agentcli");
    assertThatThrownBy(
            Agent.builder(Puppet.engine().build())
                    .launcher(launcher)
                    .tool(FIND)
                    .beforeTool(call -> ToolDecision.proceed())
                    .arguments("-x")
                    .build()
                ::check)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContainingAll("HOST_TOOLS", "BEFORE_TOOL", "ARGUMENTS");
  }
}
