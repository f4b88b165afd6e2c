package dev.agentcli.testkit.internal.relay;

import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.internal.Folders;
import dev.agentcli.testkit.internal.Threads;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Connects each fake's processes to the fake. One loopback port serves the whole JVM, so a fake
 * that is never closed costs a folder until the JVM ends, and no thread. A caller proves itself by
 * a random key in a file that only this user can read.
 */
public final class RelayServer {
  private static final int KEY_TIMEOUT_MILLIS = 60_000;
  private static @Nullable RelayServer shared;

  private final ServerSocket server;
  private final Map<String, Endpoint> endpoints = new ConcurrentHashMap<>();

  /**
   * One fake's executable.
   *
   * @param player is told of each process, and gives what plays it on a thread of its own
   */
  public record Endpoint(
      String key, Path folder, Path executable, Function<Connection, Runnable> player) {}

  private RelayServer(ServerSocket server) {
    this.server = server;
  }

  public static synchronized RelayServer shared() {
    if (shared == null) {
      try {
        RelayServer relays = new RelayServer(new ServerSocket(0, 256, Relay.loopback()));
        Threads.start("relay-server", relays::accept);
        Runtime.getRuntime()
            .addShutdownHook(
                Threads.named("tidy")
                    .newThread(() -> relays.endpoints.values().forEach(relays::close)));
        shared = relays;
      } catch (IOException e) {
        throw new UncheckedIOException("The fake agent cannot listen on loopback", e);
      }
    }
    return shared;
  }

  public Endpoint open(String name, Function<Connection, Runnable> player) {
    return open(name, Executable.PERL, player);
  }

  Endpoint open(String name, Optional<Path> perl, Function<Connection, Runnable> player) {
    Path folder = Folders.create("agentcli-fake-");
    String key = UUID.randomUUID().toString();
    Path address = folder.resolve("address");
    try (DataOutputStream out = new DataOutputStream(Files.newOutputStream(address))) {
      out.writeInt(server.getLocalPort());
      out.writeUTF(key);
      Endpoint endpoint =
          new Endpoint(key, folder, Executable.write(folder, name, address, perl), player);
      endpoints.put(key, endpoint);
      return endpoint;
    } catch (IOException e) {
      Folders.delete(folder);
      throw new UncheckedIOException(
          "The fake agent cannot be written to " + PathText.of(folder), e);
    }
  }

  public void close(Endpoint endpoint) {
    endpoints.remove(endpoint.key());
    Folders.delete(endpoint.folder());
  }

  private void accept() {
    try {
      while (true) {
        Socket socket = server.accept();
        Threads.start("relay", () -> connect(socket));
      }
    } catch (IOException e) {
      throw new UncheckedIOException("The fake agents can take no more calls", e);
    }
  }

  private void connect(Socket socket) {
    try (socket) {
      socket.setTcpNoDelay(true);
      socket.setSoTimeout(KEY_TIMEOUT_MILLIS);
      DataInputStream in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
      Endpoint endpoint = endpoints.get(in.readUTF());
      if (endpoint != null) {
        socket.setSoTimeout(0);
        Connection connection = new Connection(socket, in);
        Thread playing = Threads.start("fake", endpoint.player().apply(connection));
        connection.listen();
        playing.interrupt();
      }
    } catch (IOException e) {
      // The process was ended before it had introduced itself.
    }
  }
}
