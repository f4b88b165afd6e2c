import org.jspecify.annotations.NullMarked;

/** The launcher of this machine, which {@code ProcessLauncher.local()} returns. */
@NullMarked
module dev.agentcli.process {
  requires dev.agentcli;
  requires static org.jspecify;

  provides dev.agentcli.spi.ProcessLauncher with
      dev.agentcli.process.LocalLauncher;
}
