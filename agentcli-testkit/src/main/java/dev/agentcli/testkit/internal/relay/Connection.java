package dev.agentcli.testkit.internal.relay;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.internal.Exit;
import dev.agentcli.testkit.internal.Terminal;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The test's end of one {@link Relay}. The process lives exactly as long as the connection. */
public final class Connection extends Terminal {
  private final Socket socket;
  private final DataInputStream in;
  private final DataOutputStream out;
  private final boolean daemon;
  private final long pid;
  private final Path directory;
  private final List<String> arguments = new ArrayList<>();
  private final Map<String, String> environment;
  private final Semaphore synced = new Semaphore(0);
  private final CountDownLatch ended = new CountDownLatch(1);
  private boolean cutsNextRecord;
  private boolean ignoresSigterm;

  Connection(Socket socket, DataInputStream in) throws IOException {
    this.socket = socket;
    this.in = in;
    out = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
    daemon = in.readBoolean();
    pid = in.readLong();
    directory = PathText.parse(readText(in));
    for (int left = in.readInt(); left > 0; left--) {
      arguments.add(readText(in));
    }
    Map<String, String> variables = new HashMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      variables.put(readText(in), readText(in));
    }
    environment = Executable.asLaunched(variables);
  }

  private static String readText(DataInputStream in) throws IOException {
    return new String(in.readNBytes(in.readInt()), UTF_8);
  }

  /** Takes in what the process sends, and returns once it has ended. */
  void listen() {
    try (socket) {
      while (true) {
        int kind = in.readByte();
        byte[] data = in.readNBytes(in.readInt());
        switch (kind) {
          case Relay.STDIN -> stdin.write(data, 0, data.length);
          case Relay.STDIN_END -> stdin.close();
          default -> synced.release();
        }
      }
    } catch (IOException e) {
      ended.countDown();
    }
  }

  /** Whether another of the fake's processes left this one behind. */
  public boolean isDaemon() {
    return daemon;
  }

  @Override
  public List<String> arguments() {
    return List.copyOf(arguments);
  }

  @Override
  public Path directory() {
    return directory;
  }

  @Override
  public Optional<Path> privateFile(String name) {
    return Stream.concat(arguments.stream(), environment.values().stream())
        .filter(word -> word.endsWith("/" + name))
        .map(word -> PathText.parse(word.replaceFirst("^-[\\w-]*=", "")))
        .filter(Files::isRegularFile)
        .findFirst();
  }

  public Map<String, String> environment() {
    return environment;
  }

  @Override
  public void stdout(byte[] bytes) {
    if (cutsNextRecord) {
      send(Relay.STDOUT, Arrays.copyOf(bytes, bytes.length / 2));
      throw new Exit(0);
    }
    send(Relay.STDOUT, bytes);
  }

  /** Has the process exit with 0 in the middle of the next thing that it prints. */
  public void cutNextRecord() {
    cutsNextRecord = true;
  }

  @Override
  public void stderr(byte[] bytes) {
    send(Relay.STDERR, bytes);
  }

  /** Waits until the process has carried out every earlier order. */
  public void sync() throws InterruptedException {
    send(Relay.SYNC, new byte[0]);
    synced.acquire();
  }

  public long pid() {
    return pid;
  }

  public boolean ignoresSigterm() {
    return ignoresSigterm;
  }

  public void ignoreSigterm() {
    ignoresSigterm = true;
    send(Relay.IGNORE_SIGTERM, new byte[0]);
  }

  public void startDaemon() {
    send(Relay.START_DAEMON, PathText.of(Executable.JAVA).getBytes(UTF_8));
  }

  public void exit(int status) {
    send(Relay.EXIT, new byte[] {(byte) status});
  }

  /** Waits up to this long for the process to end. An interrupt ends the wait, and is kept. */
  public boolean awaitEnd(long nanos) {
    try {
      return ended.await(nanos, TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return ended.getCount() == 0;
    }
  }

  /** Hangs up, at which the process ends itself as soon as it is not blocked in a write. */
  private void hangUp() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Ends the process, which was started from this folder. */
  public void kill(Path folder) {
    // The command line shows that the id is still this process's, and means the same here.
    ProcessHandle.of(pid)
        .filter(handle -> handle.info().commandLine().orElse("").contains(PathText.of(folder)))
        .ifPresent(ProcessHandle::destroyForcibly);
    hangUp();
  }

  private void send(int kind, byte[] data) {
    try {
      Relay.send(out, kind, data, data.length);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
