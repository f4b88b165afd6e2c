import org.jspecify.annotations.NullMarked;

/**
 * The launcher of this machine, which {@code ProcessLauncher.local()} returns, and those for
 * containers and SSH.
 */
@NullMarked
module dev.agentcli.process {
  requires com.sun.jna;
  requires transitive dev.agentcli;
  requires org.slf4j;
  requires static org.jspecify;

  exports dev.agentcli.process;

  provides dev.agentcli.spi.ProcessLauncher with
      dev.agentcli.process.LocalLauncher;
}
