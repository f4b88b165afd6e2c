package dev.agentcli.fixit;

import dev.agentcli.testkit.FakeAgent;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** Two fake agents on a made-up project: a rate limit, a wrong fix, and then the right one. */
final class Demo {
  static final String TEST = "sh test.sh";
  static final String FIXED = "add() { echo $(($1 + $2)); }\n";

  private Demo() {}

  static void writeProject(Path project) throws IOException {
    Files.writeString(project.resolve("add.sh"), FIXED.replace('+', '-'));
    Files.writeString(
        project.resolve("test.sh"),
        ". ./add.sh\necho \"2 and 3 make $(add 2 3)\"\n[ \"$(add 2 3)\" = 5 ]\n");
  }

  static int run(PrintStream out, Consumer<String> log) throws IOException {
    log.accept("A demo on fake agents. For real ones: run claude,codex REPOSITORY 'TEST COMMAND'");
    Path project = Files.createTempDirectory("fix-it");
    try (FakeAgent claude = FakeAgent.of("claude");
        FakeAgent codex = FakeAgent.of("codex")) {
      writeProject(project);
      claude.next().rateLimited(Duration.ofSeconds(1));
      claude.next().writesFile("add.sh", FIXED.replace('+', '*')).says("Fixed it.");
      codex.next().writesFile("add.sh", FIXED).runs(TEST, "2 and 3 make 5").says("It subtracted.");
      return Main.fix(List.of(claude.agent(), codex.agent()), new Tests(project, TEST), out, log);
    } finally {
      Files.deleteIfExists(project.resolve("add.sh"));
      Files.deleteIfExists(project.resolve("test.sh"));
      Files.delete(project);
    }
  }
}
