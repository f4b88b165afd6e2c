package dev.agentcli.process.remote;

import dev.agentcli.process.os.Background;
import dev.agentcli.spi.Machine;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/** Carries TCP between the two loopbacks of a link, which it keeps open until it is closed. */
final class Tunnel implements Machine.Forward {
  private static final int MOST_CONNECTIONS = 256;

  private final Link link;
  private final int port;
  private final Closeable listener;
  private final Set<Channel> connections = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean closed = new AtomicBoolean();

  private Tunnel(Link link, int port, Closeable listener) {
    this.link = link;
    this.port = port;
    this.listener = listener;
  }

  /** A port on the far side's loopback, which may still be on its way. */
  record Listener(long id, Link.Pending port) {
    Listener(Link link) {
      this(link, link.nextId(1));
    }

    private Listener(Link link, long id) {
      this(id, link.ask("listen", List.of(id)));
    }
  }

  /** From the far side to this port here. */
  static Tunnel inward(Link link, Listener far, int local) throws IOException {
    int port = (int) far.port().get().orThrow("A port").number(0);
    Tunnel tunnel = new Tunnel(link, port, () -> link.forget(far.id()));
    link.watch(
        far.id(),
        news -> {
          if (news.word().equals("accepted")) {
            tunnel.carry(link.channel(news.number(0)), () -> connect(local));
          }
        });
    return tunnel;
  }

  /** From here to this port on the far side. */
  static Tunnel outward(Link link, int far) throws IOException {
    ServerSocket server = new ServerSocket(0, 0, loopback());
    Tunnel tunnel = new Tunnel(link, server.getLocalPort(), server);
    if (!inThread(() -> tunnel.accept(server, far))) {
      server.close();
      throw new IOException("No thread can be made");
    }
    return tunnel;
  }

  private void accept(ServerSocket server, int far) {
    try {
      while (true) {
        Socket socket = server.accept();
        Channel channel = link.channel(link.nextId(1));
        Link.Pending connected = link.ask("connect", List.of(channel.id(), far));
        if (!carry(channel, () -> socket) || connected.get().isError()) {
          channel.close();
          socket.close();
        }
      }
    } catch (IOException | RuntimeException closedOrLost) {
      close();
    }
  }

  private interface Opener {
    Socket open() throws IOException;
  }

  private boolean carry(Channel channel, Opener opener) {
    connections.add(channel);
    boolean started =
        connections.size() <= MOST_CONNECTIONS && inThread(() -> pump(channel, opener));
    if (!started) {
      end(channel);
    }
    return started;
  }

  /** HTTP never goes on in one direction alone, so the far side's end ends both. */
  private void pump(Channel channel, Opener opener) {
    try (Socket socket = opener.open()) {
      socket.setTcpNoDelay(true);
      if (inThread(() -> sendFrom(socket, channel))) {
        channel.input().transferTo(socket.getOutputStream());
      }
    } catch (IOException eitherSideLeft) {
      // The other side sees the connection end.
    } finally {
      end(channel);
    }
  }

  private static void sendFrom(Socket socket, Channel channel) {
    try {
      socket.getInputStream().transferTo(channel.output());
    } catch (IOException eitherSideLeft) {
      // As at its end.
    }
    channel.endOutput();
  }

  private void end(Channel channel) {
    connections.remove(channel);
    channel.close();
  }

  private static boolean inThread(Runnable task) {
    try {
      Background.thread("tunnel", task).start();
      return true;
    } catch (OutOfMemoryError noThread) {
      return false;
    }
  }

  private static Socket connect(int port) throws IOException {
    Socket socket = new Socket(Proxy.NO_PROXY);
    try {
      socket.connect(new InetSocketAddress(loopback(), port));
      return socket;
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  private static InetAddress loopback() throws IOException {
    return InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
  }

  @Override
  public int port() {
    return port;
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      try {
        listener.close();
      } catch (IOException alreadyClosed) {
        // That is the aim.
      }
      connections.forEach(this::end);
      link.release();
    }
  }
}
