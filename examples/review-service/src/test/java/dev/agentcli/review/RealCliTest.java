package dev.agentcli.review;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Json;
import dev.agentcli.testkit.Gate;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedHome;
import dev.agentcli.testkit.ScriptedModel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The page, the fat jar and the pinned Claude Code, with a scripted model. */
@Tag("real")
class RealCliTest {
  @TempDir Path home;

  @Test
  void showsProgressThenFindingsACancelAndAShutdown() throws Exception {
    String clis = System.getProperty("agentcli.clis");
    assertThat(clis).as("agentcli.clis; run this test with .ci/hosts").isNotNull();
    Path claude = Path.of(clis, "claude/node_modules/.bin/claude").toRealPath();
    Path shop = Files.createDirectories(home.resolve("root/shop")).toRealPath();
    Path cart = Files.writeString(shop.resolve("cart.js"), "let total = 17;\n");

    try (ScriptedModel model = ScriptedModel.start();
        Service service =
            new Service(
                home,
                ScriptedHome.create(home, model).environment(),
                "--review.root=" + shop.getParent(),
                "--review.executable=" + claude);
        Browser browser = new Browser(home)) {
      Gate gate = new Gate();
      Json finding =
          Json.object("severity", "LOW", "file", "cart.js", "line", 1, "message", "Why 17?");
      model.enqueue(
          Reply.text("Looking").andToolCall("Grep", Json.object("pattern", "total", "path", shop)),
          Reply.toolCall("Read", Json.object("file_path", cart)),
          Reply.empty()
              .andWaitAt(gate)
              .andToolCall(
                  "StructuredOutput", Json.object("summary", "One", "findings", List.of(finding))));
      model.fallback(Reply.hang());
      browser.open(service.address());
      browser.click("#start");
      browser.expect("#progress li", "Looking", "Grep \"total\" in .", "Read cart.js");
      assertThat(model.awaitRequest(2).mentions("let total = 17;")).isTrue();
      browser.expect("#status", "Reviewing…");
      gate.release();
      browser.expect("#status, #findings li", "Completed · *", "LOW cart.js:1 Why 17?");

      browser.click("#start");
      model.awaitRequest(3);
      List<ProcessHandle> cancelled = running(service, claude);
      browser.click("#cancel");
      browser.expect("#status", "Cancelled*");
      assertThat(browser.texts("#status").get(0)).doesNotContain("stopped");
      Program.awaitEnd(cancelled);

      model.enqueue(Reply.text("Thinking").andToolCall("Read", Json.object("file_path", cart)));
      browser.click("#start");
      model.awaitRequest(5);
      // Only a page whose stream is open can be told.
      browser.expect("#progress li", "Thinking", "Read cart.js");
      List<ProcessHandle> stopped = running(service, claude);
      service.program.process.destroy();
      browser.expect("#status", "Cancelled because the service was stopped*");
      service.program.awaitExit();
      Program.awaitEnd(stopped);
    }
  }

  private static List<ProcessHandle> running(Service service, Path cli) {
    List<ProcessHandle> processes =
        service
            .program
            .process
            .descendants()
            .filter(
                process -> process.info().command().map(Path::of).filter(cli::equals).isPresent())
            .toList();
    assertThat(processes).as("processes of %s", cli).isNotEmpty();
    return processes;
  }
}
