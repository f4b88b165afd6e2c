package dev.agentcli;

import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

/** What the tests of conversations, approvals and answers share. */
abstract class TwoWayFixture {
  final Puppet.Launcher launcher = new Puppet.Launcher();
  final TwoWayEngine engine = new TwoWayEngine();
  @TempDir Path directory;

  Agent.Builder agent() {
    return Agent.builder(engine).launcher(launcher).directory(directory);
  }

  Puppet cli() throws InterruptedException {
    Puppet cli = launcher.next();
    cli.exitsAtEndOfInput = true;
    return cli;
  }

  static TurnResult answer(Turn turn, Puppet cli, String text) {
    cli.prints("start", "id", "s1").prints("text", "text", text).prints("done");
    return turn.result();
  }
}
