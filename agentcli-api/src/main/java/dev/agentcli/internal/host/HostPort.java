package dev.agentcli.internal.host;

import com.sun.net.httpserver.HttpExchange;
import dev.agentcli.AgentException;
import dev.agentcli.Json;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.internal.io.Secrets;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Machine;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** One process's loopback server, from its planning to its end. It is opened only if asked for. */
public final class HostPort {
  private static final Duration SIGN_OF_LIFE = Duration.ofSeconds(10);

  /** Stands in where no process will run. */
  private static final HostServer NONE = new HostServer(0, "Bearer none");

  private final Scheduler scheduler;
  private final Machine machine;
  private final Secrets secrets;

  /** A quick CLI can call before its protocol has been opened. */
  private final CompletableFuture<HostRoutes> routes = new CompletableFuture<>();

  private @Nullable LoopbackServer server;
  private boolean closed;

  public HostPort(Scheduler scheduler, Machine machine, Secrets secrets) {
    this.machine = machine;
    this.scheduler = scheduler;
    this.secrets = secrets;
  }

  public synchronized HostServer address() {
    if (server == null && !closed) {
      try {
        server = new LoopbackServer(scheduler, machine, this::handle);
      } catch (IOException e) {
        throw new AgentException(
            "Cannot open a port on 127.0.0.1 for the CLI to call the host: " + e);
      }
      secrets.add(HostServer.NAME, server.address().authorization());
    }
    return server == null ? NONE : server.address();
  }

  /** Starts to answer, with these tools and a way to the protocol. */
  public void serve(HostTools tools, BiFunction<String, Json, CompletableFuture<Json>> callbacks) {
    routes.complete(new HostRoutes(tools.mcp(), callbacks, SIGN_OF_LIFE));
  }

  private void handle(HttpExchange exchange, Json body) throws IOException, InterruptedException {
    try {
      routes.get().handle(exchange, body);
    } catch (ExecutionException e) {
      throw new IOException(e);
    }
  }

  public synchronized void close() {
    if (server != null && !closed) {
      server.close();
    }
    closed = true;
  }
}
