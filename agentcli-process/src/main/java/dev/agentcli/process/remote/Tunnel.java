package dev.agentcli.process.remote;

import dev.agentcli.process.os.Background;
import dev.agentcli.spi.Machine;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/** Carries TCP from the far side's loopback to this one, and keeps the link open until closed. */
final class Tunnel implements Machine.Forward {
  private static final int MOST_CONNECTIONS = 256;

  private final Link link;
  private final int port;
  private final long listener;
  private final Set<Channel> connections = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean closed = new AtomicBoolean();

  private Tunnel(Link link, int port, long listener) {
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
  static Tunnel open(Link link, Listener far, int local) throws IOException {
    int port = (int) far.port().get().orThrow("A port").number(0);
    Tunnel tunnel = new Tunnel(link, port, far.id());
    link.watch(
        far.id(),
        news -> {
          if (news.word().equals("accepted")) {
            tunnel.carry(link.channel(news.number(0)), local);
          }
        });
    return tunnel;
  }

  private void carry(Channel channel, int local) {
    connections.add(channel);
    if (connections.size() > MOST_CONNECTIONS || !inThread(() -> pump(channel, local))) {
      end(channel);
    }
  }

  /** HTTP never goes on in one direction alone, so the far side's end ends both. */
  private void pump(Channel channel, int local) {
    try (Socket socket = connect(local)) {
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
      link.forget(listener);
      connections.forEach(this::end);
      link.release();
    }
  }
}
