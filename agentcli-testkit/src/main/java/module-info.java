import org.jspecify.annotations.NullMarked;

/** A fake agent, a recorder, a scripted model and an engine contract, for offline tests. */
@NullMarked
module dev.agentcli.testkit {
  requires transitive dev.agentcli;
  requires jdk.httpserver;
  requires static org.jspecify;

  exports dev.agentcli.testkit;
}
