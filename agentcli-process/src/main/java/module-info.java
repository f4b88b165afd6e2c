import org.jspecify.annotations.NullMarked;

/** The launcher of this machine, which {@code ProcessLauncher.local()} returns. */
@NullMarked
module dev.agentcli.process {
  requires com.sun.jna;
  requires dev.agentcli;
  requires org.slf4j;
  requires static org.jspecify;

  provides dev.agentcli.spi.ProcessLauncher with
      dev.agentcli.process.LocalLauncher;
}
