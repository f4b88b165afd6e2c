import org.jspecify.annotations.NullMarked;

/** A fake agent, a recorder, a scripted model and an engine contract, for offline tests. */
@NullMarked
module dev.agentcli.testkit {
  requires transitive dev.agentcli;
  requires dev.agentcli.process;
  requires jdk.httpserver;
  requires static org.assertj.core;
  requires static org.junit.jupiter.api;
  requires static org.jspecify;

  exports dev.agentcli.testkit;
  exports dev.agentcli.testkit.assertj;
}
