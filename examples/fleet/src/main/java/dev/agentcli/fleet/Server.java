package dev.agentcli.fleet;

import io.temporal.client.WorkflowClient;
import io.temporal.serviceclient.WorkflowServiceStubs;
import io.temporal.serviceclient.WorkflowServiceStubsOptions;
import io.temporal.testing.TestEnvironmentOptions;
import io.temporal.testing.TestWorkflowEnvironment;
import java.io.IOException;
import java.time.Duration;

/** A connection to Temporal. */
record Server(WorkflowClient client, Runnable closer) implements AutoCloseable {
  static Server at(String address) throws IOException {
    WorkflowServiceStubs service =
        WorkflowServiceStubs.newServiceStubs(
            WorkflowServiceStubsOptions.newBuilder().setTarget(address).build());
    try {
      service.connect(Duration.ofSeconds(30));
    } catch (RuntimeException e) {
      service.shutdownNow();
      throw new IOException("No Temporal server answers at " + address + ": " + e.getMessage(), e);
    }
    return new Server(WorkflowClient.newInstance(service), service::shutdownNow);
  }

  /** Temporal's test server, in this JVM. It keeps real time, as the agents' processes do. */
  static Server embedded() {
    TestWorkflowEnvironment server =
        TestWorkflowEnvironment.newInstance(
            TestEnvironmentOptions.newBuilder().setUseTimeskipping(false).build());
    return new Server(server.getWorkflowClient(), server::close);
  }

  @Override
  public void close() {
    closer.run();
  }
}
