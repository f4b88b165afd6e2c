import org.jspecify.annotations.NullMarked;

/** The public API, the engine SPI and the turn loop. */
@NullMarked
@SuppressWarnings("requires-automatic") // Their manifests fix the names, and they are optional.
module dev.agentcli {
  requires com.fasterxml.jackson.databind;
  requires com.networknt.schema;
  requires jdk.httpserver;
  requires org.slf4j;
  requires static io.opentelemetry.api;
  requires static io.opentelemetry.context;
  requires static micrometer.core;
  requires static org.jspecify;

  exports dev.agentcli;
  exports dev.agentcli.spi;
  exports dev.agentcli.telemetry;

  uses dev.agentcli.spi.Engine;
  uses dev.agentcli.spi.ProcessLauncher;
}
