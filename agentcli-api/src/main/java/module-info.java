import org.jspecify.annotations.NullMarked;

/** The public API, the engine SPI and the turn loop. */
@NullMarked
module dev.agentcli {
  requires com.fasterxml.jackson.databind;
  requires com.networknt.schema;
  requires jdk.httpserver;
  requires org.slf4j;
  requires static org.jspecify;

  exports dev.agentcli;
  exports dev.agentcli.spi;

  uses dev.agentcli.spi.Engine;
  uses dev.agentcli.spi.ProcessLauncher;
}
