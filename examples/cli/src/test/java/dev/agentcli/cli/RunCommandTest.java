package dev.agentcli.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Gate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RunCommandTest {
  @RegisterExtension static FakeAgent fake = FakeAgent.of("claude");
  @TempDir Path directory;

  private Invocation run(String stdin, Object... arguments) {
    return Invocation.of(stdin, "run", Invocation.on(fake, directory), List.of(arguments));
  }

  @Test
  void onlyTheAnswerGoesToStdoutAndItsTokenResumes() throws IOException {
    Files.writeString(directory.resolve("a.txt"), "text");
    fake.next().says("Let me look").readsFile("a.txt").says("Grüße");
    fake.next().says("Again");

    Invocation first = run("\uFEFF@größe\r\n");
    Invocation second =
        run(
            "",
            "--json",
            "--resume",
            first.err().strip().replaceFirst("(?s).* ", ""),
            "--",
            "--help");

    assertThat(first.exit()).isZero();
    assertThat(first.out()).isEqualTo("Grüße\n");
    assertThat(first.err()).contains("Let me look", "read ", "a.txt", "Completed after", "tokens");
    assertThat(fake.calls()).extracting(Call::prompt).containsExactly("@größe\r\n", "--help");
    assertThat(fake.calls().get(0).access()).isEqualTo(Access.READ_ONLY);
    assertThat(second.out().lines().map(line -> Json.parse(line).string("type")))
        .containsSubsequence("session", "message", "result");
    assertThat(second.lastLine().string("text")).isEqualTo("Again");
    assertThat(second.lastLine().get("usage").integer("outputTokens")).hasValue(20);
  }

  @Test
  void changesAreListedAndTheOptionsForCommandsAndArgumentsAreTaken() {
    fake.next().writesFile("a.txt", "one\n").says("Done");
    fake.next().writesFile("a.txt", "two\n").says("Done");
    List<String> options =
        List.of(
            "--access=workspace-write",
            "--track-changes",
            "--commands=none",
            "--argument=--fallback-model=haiku");

    assertThat(Invocation.of("", "run", Invocation.on(fake, directory), options, "Go").err())
        .contains("added: a.txt");
    assertThat(
            Invocation.of("", "run", Invocation.on(fake, directory), options, "--json", "Go")
                .lastLine()
                .get("changes")
                .string("diff"))
        .endsWith("-one\n+two\n");
    assertThat(fake.calls().get(0).arguments()).contains("--fallback-model=haiku");
    assertThat(run("", "--commands=some", "Go").err()).contains("where-possible");
    assertThat(run("", "--command-variable=NOT_SET_HERE", "Go").exit()).isEqualTo(2);
    assertThat(
            new Steps(fake.agent().directory(directory).build())
                .describe(
                    new Event.ToolOutput("1", "one\ntwo\n\n", Optional.empty(), Json.MISSING)))
        .hasValue("  | two");
  }

  @Test
  void pathsAreShownFromTheDirectoryEvenIfItIsALink() throws IOException {
    Path shop = Files.createDirectory(directory.resolve("shop")).toRealPath();
    Path link = Files.createSymbolicLink(directory.resolve("link"), shop);
    List<String> paths = List.of(shop + "/a", link + "/b", shop.toString(), shop + "-old/c");
    ToolCall call =
        new ToolCall("1", ToolCall.Kind.READ, "Read", Optional.empty(), paths, Json.MISSING);

    assertThat(
            new Steps(fake.agent().directory(link).build())
                .describe(new Event.ToolStarted(call, Optional.empty(), Json.MISSING)))
        .hasValue(Progress.clip("read a, b, ., " + shop + "-old/c"));
  }

  @Test
  void eachEndingHasItsExitCode() {
    fake.next().fails(Failure.Kind.RATE_LIMITED);
    Invocation failed = run("", "--json", "Go");
    assertThat(failed.exit()).isEqualTo(1);
    assertThat(failed.lastLine().get("failure").string("kind")).isEqualTo("RATE_LIMITED");

    fake.otherwise().hangs();
    assertThat(run("", "--idle-timeout", "500ms", "Go").exit()).isEqualTo(124);

    assertThat(run(" ").exit()).isEqualTo(2);
    assertThat(run("", "--timeout", "90", "Go").err()).contains("a number with a unit");
    assertThat(run("", "--resume", "nonsense", "Go").exit()).isEqualTo(2);
    assertThat(Invocation.of("", "run", "Go").err()).contains("Give --engine");
    assertThat(
            Invocation.of(
                    "", "run", "--engine", "codex", "--executable", directory.resolve("none"), "Go")
                .exit())
        .isEqualTo(127);
  }

  @Test
  void aSchemaGivesAValue() throws IOException {
    Path schema =
        Files.writeString(
            directory.resolve("schema.json"),
            "\uFEFF{\"type\":\"object\",\r\n\"required\":[\"ok\"]}\r\n\r\n");
    fake.next().answers(Json.object("ok", true));

    assertThat(run("", "--json", "--schema", schema, "Go").lastLine().get("value").isTrue("ok"))
        .isTrue();
    assertThat(run("", "--schema", Files.writeString(schema, "{"), "Go").err())
        .contains("schema.json does not hold");
  }

  @ParameterizedTest
  @CsvSource({"yes,'',true", "no,y,false", "ask,y,true", "ask,'',false"})
  void approvalsFollowThePolicyAndAskForStreaming(String policy, String typed, boolean written) {
    fake.next().asksToWrite("new.txt", "text").says("Done");

    Invocation run = run(typed, "--json", "--approve", policy, "Go");

    assertThat(Files.exists(directory.resolve("new.txt"))).isEqualTo(written);
    assertThat(run.out()).contains("\"text_delta\"");
    assertThat(run.err().contains("+text")).isEqualTo(policy.equals("ask"));
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void sigtermCancelsAndTheResultIsStillPrinted() throws Exception {
    Gate gate = new Gate();
    fake.next().says("Half").waitsAt(gate);
    Process process =
        new ProcessBuilder(
                Invocation.flat(
                    Path.of(System.getProperty("java.home"), "bin", "java"),
                    "-XX:TieredStopAtLevel=1",
                    "-cp",
                    System.getProperty("java.class.path"),
                    Main.class.getName(),
                    "run",
                    Invocation.on(fake, directory),
                    "--json",
                    "Go"))
            .redirectOutput(directory.resolve("out").toFile())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    gate.awaitArrival();

    process.toHandle().destroy();

    Invocation run =
        new Invocation(process.waitFor(), Files.readString(directory.resolve("out")), "");
    assertThat(run.exit()).isEqualTo(130);
    assertThat(run.lastLine().string("outcome")).isEqualTo("CANCELLED");
    assertThat(run.lastLine().string("cleanup")).isIn("CONFIRMED", "SWEPT");
  }

  @Test
  void theDemoRunsEachEngineAndModelsComeFromTheCli() {
    Invocation demo = Invocation.of("", "demo");
    assertThat(demo.exit()).isZero();
    assertThat(demo.out())
        .contains(
            "== claude",
            "== codex",
            "== opencode 1.",
            "== opencode 2.",
            "== copilot",
            "== gemini",
            "== antigravity",
            "authored");
    assertThat(demo.err().lines().map(line -> line.replaceFirst(" *\\S+ +", "")))
        .contains("search \"add\" in src", "search \"add\"", "read src/Calculator.java");
    assertThat(demo.err()).doesNotContain("agentcli-demo-").doesNotContainPattern("search [^\"]");

    assertThat(
            Invocation.of("", "models", "--engine", "claude", "--executable", fake.executable())
                .out())
        .contains("opus\t");
  }
}
