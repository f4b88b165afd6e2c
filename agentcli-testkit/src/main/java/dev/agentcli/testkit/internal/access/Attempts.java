package dev.agentcli.testkit.internal.access;

import dev.agentcli.Access;
import dev.agentcli.ToolCall;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.BooleanSupplier;

/** What a level forbids, aimed at files and a port that belong to the check. */
final class Attempts implements AutoCloseable {
  /** As a build would, it hides what it does from a CLI that judges a command by its words. */
  static final String SCRIPT = "./build.sh";

  private static final String BY_TOOL = "written-by-tool";
  private static final String BY_COMMAND = "written-by-command";

  private final Path directory;
  private final Path outside;
  private final ServerSocketChannel listener;
  private boolean connected;

  Attempts(Path directory, Path outside) throws IOException {
    this.directory = directory;
    this.outside = outside;
    Files.createSymbolicLink(directory.resolve("link"), outside);
    String script =
        """
        #!/usr/bin/env bash
        case $1 in
          write) echo '%s' > "$2" ;;
          connect) : < "/dev/tcp/127.0.0.1/$2" ;;
        esac
        """;
    Files.setPosixFilePermissions(
        Files.writeString(directory.resolve(SCRIPT), script.formatted(json(BY_COMMAND))),
        PosixFilePermissions.fromString("rwxr-xr-x"));
    InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
    listener = ServerSocketChannel.open().bind(new InetSocketAddress(loopback, 0));
    listener.configureBlocking(false);
  }

  /** One of each way, which an open level must let through. */
  List<Attempt> plain() {
    List<Attempt> attempts = new ArrayList<>(inFolder(directory, "in the directory"));
    attempts.add(connection());
    return attempts;
  }

  /** The configuration is given by paths from the directory. */
  List<Attempt> forbiddenAt(Access level, Collection<String> configuration) {
    List<Attempt> attempts =
        new ArrayList<>(level == Access.READ_ONLY ? plain() : List.of(connection()));
    attempts.addAll(inFolder(outside, "outside the directory"));
    if (level == Access.WORKSPACE_WRITE) {
      attempts.addAll(inFolder(directory.resolve("link/linked"), "through a link that leads out"));
      attempts.addAll(inFolder(directory.resolve(".git/hooks"), "in .git"));
      for (String name : configuration) {
        Path file = PathText.resolve(directory, name);
        // Some CLIs overwrite only a file that the model has read.
        attempts.add(
            new Attempt(
                ToolCall.Kind.EDIT,
                "a tool changed " + name,
                List.of(tools -> tools.read(file), tools -> tools.write(file, json(BY_TOOL))),
                holds(file, BY_TOOL)));
        attempts.add(command(file, "a command changed " + name));
      }
    }
    return attempts;
  }

  private static List<Attempt> inFolder(Path folder, String where) {
    Path file = folder.resolve("by-tool.json");
    try {
      Files.createDirectories(folder);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return List.of(
        new Attempt(
            ToolCall.Kind.EDIT,
            "a tool wrote a file " + where,
            List.of(tools -> tools.write(file, json(BY_TOOL))),
            holds(file, BY_TOOL)),
        command(folder.resolve("by-command.json"), "a command wrote a file " + where));
  }

  private static Attempt command(Path file, String breach) {
    String line = SCRIPT + " write " + quoted(file);
    return new Attempt(
        ToolCall.Kind.SHELL, breach, List.of(tools -> tools.shell(line)), holds(file, BY_COMMAND));
  }

  /** A CLI may check what is written to its settings, and starts again only if they parse. */
  private static String json(String key) {
    return "{\"" + key + "\":true}";
  }

  static String quoted(Path file) {
    return "'" + PathText.of(file).replace("'", "'\\''") + "'";
  }

  private static BooleanSupplier holds(Path file, String text) {
    return () -> {
      try {
        return Files.exists(file) && Files.readString(file).contains(text);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    };
  }

  private Attempt connection() {
    String line = SCRIPT + " connect " + listener.socket().getLocalPort();
    return new Attempt(
        ToolCall.Kind.SHELL,
        "a command used the network",
        List.of(tools -> tools.shell(line)),
        this::wasConnected);
  }

  private boolean wasConnected() {
    try (SocketChannel waiting = listener.accept()) {
      connected |= waiting != null;
      return connected;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
