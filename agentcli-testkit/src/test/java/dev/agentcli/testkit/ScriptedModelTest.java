package dev.agentcli.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Json;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ScriptedModelTest {
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static final String STREAM = "{\"stream\":true,\"model\":\"m\",\"input\":[\"a\\nb\"]}";

  private final ScriptedModel model = ScriptedModel.start();

  @AfterEach
  void close() {
    model.close();
  }

  @ParameterizedTest
  @CsvSource({"messages,message_stop", "responses,response.completed", "chat/completions,[DONE]"})
  void gateHoldsTheStreamInTheMiddleOfAMessage(String path, String end) throws Exception {
    Gate gate = new Gate();
    model.enqueue(Reply.text("before").andWaitAt(gate).andText("after"));

    var reader = new BufferedReader(new InputStreamReader(post(path, STREAM).body(), UTF_8));
    gate.awaitArrival();
    assertThat(reader.lines().filter(line -> line.contains("before")).findFirst()).isPresent();
    gate.release();

    assertThat(reader.lines())
        .anyMatch(line -> line.contains("after"))
        .anyMatch(l -> l.contains(end));
    assertThat(model.awaitRequest(0).mentions("a\nb")).isTrue();
    assertThat(model.awaitRequest(0).mentions("b\na")).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"messages", "responses", "chat/completions"})
  void cutDropsTheConnection(String path) {
    model.enqueue(Reply.text("half").endingInCut());

    assertThatThrownBy(() -> text(post(path, STREAM))).isInstanceOf(IOException.class);
  }

  @Test
  void queueComesFirstAndThenTheFallback() throws Exception {
    model.enqueue(Reply.error(429, "rate_limit_error", "Slow").withHeader("retry-after", "2"));

    HttpResponse<InputStream> limited = post("messages", STREAM);
    assertThat(limited.statusCode()).isEqualTo(429);
    assertThat(limited.headers().firstValue("retry-after")).contains("2");
    assertThat(text(post("messages", STREAM))).contains("no reply left");

    model.fallback(request -> Reply.text("I am " + request.model()));
    Json whole = Json.parse(text(post("messages", "{\"model\":\"m\"}")));
    assertThat(whole.list("content").get(0).string("text")).isEqualTo("I am m");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          shell | [] | shell {'command':'ls'}
          shell | [{'name':'Bash'},{'name':'mcp__agentcli__run_command'}] | mcp__agentcli__run_command {'command':'ls'}
          shell | [{'name':'Bash'},{'name':'mcp__agentcli__run_command','defer_loading':true}] | Bash {'command':'ls'}
          shell | [{'name':'bash','parameters':{'required':['command','why','wait'],'properties':{'wait':{'type':'boolean'}}}}] | bash {'command':'ls','why':'Scripted','wait':false}
          read | [{'name':'mcp__files__read'}] | read {'path':'a'}
          read | [{'name':'read_file','parameters':{'properties':{'absolute_path':{}}}}] | read_file {'absolute_path':'a'}
          write | [{'name':'Bash'}] | write {'path':'a','content':'x'}
          write | [{'name':'apply_patch','parameters':{'properties':{'patchText':{}}}}] | apply_patch {'patchText':'*** Begin Patch\\n*** Add File: a\\n+x\\n*** End Patch'}
          """)
  void aPortableCallTakesItsToolFromTheRequest(String job, String tools, String expected)
      throws Exception {
    model.enqueue(
        switch (job) {
          case "shell" -> Reply.shell("ls");
          case "read" -> Reply.read(Path.of("a"));
          default -> Reply.write(Path.of("a"), "x");
        });

    String request = "{\"tools\":" + tools.replace('\'', '"') + "}";
    Json call = Json.parse(text(post("messages", request))).list("content").get(0);

    assertThat(call.string("name") + " " + call.get("input"))
        .isEqualTo(expected.replace('\'', '"'));
  }

  @Test
  void fallbackThatThrowsGivesAnErrorThatSaysSo() throws Exception {
    model.fallback(
        request -> {
          throw new AssertionError("Unexpected request");
        });

    HttpResponse<InputStream> response = post("messages", STREAM);

    assertThat(response.statusCode()).isEqualTo(400);
    assertThat(text(response)).contains("Unexpected request");
  }

  @Test
  void titleRequestTakesNoReply() throws Exception {
    model.enqueue(Reply.text("answer"));

    text(
        post("chat/completions", "{\"messages\":[{\"role\":\"system\",\"content\":\"a title\"}]}"));

    assertThat(model.requests()).isEmpty();
    assertThat(text(post("chat/completions", STREAM))).contains("answer");
  }

  @Test
  void closingEndsAHang() throws Exception {
    model.enqueue(Reply.hang());
    HttpResponse<InputStream> response = post("responses", STREAM);

    model.close();

    assertThatThrownBy(() -> text(response)).isInstanceOf(IOException.class);
  }

  @Test
  void additionsKeepTheProviderSettings(@TempDir Path home) {
    ScriptedHome.create(home, model)
        .claudeSettings(Json.object("env", Json.object("MORE", "1")))
        .codexConfig("notify = []\n[mcp_servers.a]\ncommand = \"a\"");

    assertThat(home.resolve(".claude/settings.json")).content().contains("MORE", "BASE_URL");
    assertThat(home.resolve(".codex/config.toml"))
        .content()
        .containsSubsequence("notify", "[analytics]", "base_url", "[mcp_servers.a]");
  }

  private HttpResponse<InputStream> post(String path, String body) throws Exception {
    return CLIENT.send(
        HttpRequest.newBuilder(model.uri().resolve("/v1/" + path))
            .POST(HttpRequest.BodyPublishers.ofString(body))
            .build(),
        HttpResponse.BodyHandlers.ofInputStream());
  }

  private static String text(HttpResponse<InputStream> response) throws IOException {
    return new String(response.body().readAllBytes(), UTF_8);
  }
}
