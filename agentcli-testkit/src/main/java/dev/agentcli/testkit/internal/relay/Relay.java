package dev.agentcli.testkit.internal.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * The fake agent's process where relay.pl cannot run. It hands its arguments and stdin to the
 * test's JVM, and does as it is told. Its class file is copied out and run alone, so it uses only
 * {@code java.base}, and has no nested class. It has no lambda either, which would slow its start.
 */
public final class Relay implements Runnable {
  static final int STDIN = 1;
  static final int STDIN_END = 2;
  static final int SYNC = 3;
  static final int STDOUT = 4;
  static final int STDERR = 5;
  static final int EXIT = 6;
  static final int IGNORE_SIGTERM = 7;
  static final int START_DAEMON = 8;

  static final String DAEMON = "agentcli.daemon";
  static final int ORPHANED = 70;

  /** Where stdin goes; null in the shutdown hook, which only blocks. */
  private final @Nullable DataOutputStream host;

  private Relay(@Nullable DataOutputStream host) {
    this.host = host;
  }

  /** The first argument is the file that holds the host's port and this fake's key. */
  public static void main(String[] arguments) {
    int status;
    try {
      status = relay(arguments);
    } catch (IOException e) {
      System.err.println("The fake agent has lost its test, or its output was closed");
      status = ORPHANED;
    }
    Runtime.getRuntime().halt(status);
  }

  private static int relay(String[] arguments) throws IOException {
    try (DataInputStream address = new DataInputStream(new FileInputStream(arguments[0]));
        Socket socket = new Socket(Proxy.NO_PROXY)) {
      socket.connect(new InetSocketAddress(loopback(), address.readInt()));
      socket.setTcpNoDelay(true);
      DataOutputStream host =
          new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
      host.writeUTF(address.readUTF());
      introduce(host, arguments);
      new Thread(new Relay(host)).start();
      return obey(
          new DataInputStream(new BufferedInputStream(socket.getInputStream())),
          host,
          arguments[0]);
    }
  }

  private static void introduce(DataOutputStream host, String[] arguments) throws IOException {
    host.writeBoolean(Boolean.getBoolean(DAEMON));
    host.writeLong(ProcessHandle.current().pid());
    writeText(host, System.getProperty("user.dir"));
    host.writeInt(arguments.length - 1);
    for (int i = 1; i < arguments.length; i++) {
      writeText(host, arguments[i]);
    }
    host.writeInt(System.getenv().size());
    for (Map.Entry<String, String> variable : System.getenv().entrySet()) {
      writeText(host, variable.getKey());
      writeText(host, variable.getValue());
    }
    host.flush();
  }

  private static int obey(DataInputStream orders, DataOutputStream host, String address)
      throws IOException {
    OutputStream stdout = new FileOutputStream(FileDescriptor.out);
    OutputStream stderr = new FileOutputStream(FileDescriptor.err);
    while (true) {
      int order = orders.readByte();
      byte[] data = orders.readNBytes(orders.readInt());
      switch (order) {
        case STDOUT -> stdout.write(data);
        case STDERR -> stderr.write(data);
        case SYNC -> send(host, SYNC, data, 0);
        // SIGTERM starts the shutdown hooks, and all else runs on until they end.
        case IGNORE_SIGTERM -> Runtime.getRuntime().addShutdownHook(new Thread(new Relay(null)));
        case START_DAEMON -> startDaemon(new String(data, UTF_8), address);
        default -> {
          return Byte.toUnsignedInt(data[0]);
        }
      }
    }
  }

  // It keeps both outputs open, as a real CLI's background command does.
  private static void startDaemon(String java, String address) throws IOException {
    new ProcessBuilder(
            java,
            "-D" + DAEMON + "=true",
            "-XX:-UsePerfData",
            "-cp",
            System.getProperty("java.class.path"),
            Relay.class.getName(),
            address)
        .redirectOutput(ProcessBuilder.Redirect.INHERIT)
        .redirectError(ProcessBuilder.Redirect.INHERIT)
        .start();
  }

  @Override
  public void run() {
    if (host == null) {
      new Semaphore(0).acquireUninterruptibly();
      return;
    }
    try {
      byte[] buffer = new byte[1 << 16];
      for (int count = System.in.read(buffer); count >= 0; count = System.in.read(buffer)) {
        send(host, STDIN, buffer, count);
      }
      send(host, STDIN_END, buffer, 0);
    } catch (IOException e) {
      // The main thread meets the same closed connection, and ends the process.
    }
  }

  static InetAddress loopback() throws IOException {
    return InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
  }

  static void send(DataOutputStream to, int kind, byte[] data, int length) throws IOException {
    synchronized (to) {
      to.writeByte(kind);
      to.writeInt(length);
      to.write(data, 0, length);
      to.flush();
    }
  }

  private static void writeText(DataOutputStream to, String text) throws IOException {
    byte[] bytes = text.getBytes(UTF_8);
    to.writeInt(bytes.length);
    to.write(bytes);
  }
}
