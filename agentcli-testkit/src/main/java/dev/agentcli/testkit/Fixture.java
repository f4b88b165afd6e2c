package dev.agentcli.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.internal.fake.Dialect;
import dev.agentcli.testkit.internal.record.Recording;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * One turn of a CLI, or one conversation, with the probes before it, for a {@link FakeAgent} to
 * replay. Immutable. A {@link Recorder} makes one, and its file is JSON lines in a versioned
 * format.
 */
public final class Fixture {
  /** The names of the fixtures that are bundled for every CLI that has a fake. */
  public static final List<String> BUNDLED =
      List.of("answer", "demo", "edit", "rate-limited", "unauthenticated");

  final Recording recording;

  Fixture(Recording recording) {
    this.recording = recording;
  }

  /**
   * A fixture from the testkit's jar.
   *
   * @param cli as for {@link FakeAgent#of(String)}
   * @param name one of {@link #BUNDLED}
   * @throws IllegalArgumentException if there is none such
   */
  public static Fixture bundled(String cli, String name) {
    return load(Dialect.named(cli).id(), name);
  }

  /**
   * As {@link #bundled}, on the protocol that streaming, approvals and conversations use. There is
   * one more, {@code "approvals"}: a conversation with a write that is allowed, and then a command
   * that is denied.
   *
   * @throws IllegalArgumentException for Antigravity, which has no such protocol
   */
  public static Fixture bundledTwoWay(String cli, String name) {
    Dialect dialect = Dialect.named(cli);
    if (dialect == Dialect.ANTIGRAVITY) {
      throw new IllegalArgumentException("antigravity has no two-way protocol");
    }
    return load(dialect.id() + (dialect.hasServer() ? "/two-way" : ""), name);
  }

  private static Fixture load(String folder, String name) {
    String resource = "fixtures/" + folder + "/" + name + ".jsonl";
    try (InputStream in = Fixture.class.getResourceAsStream(resource)) {
      if (in == null) {
        throw new IllegalArgumentException(
            "No bundled fixture '" + name + "' for " + folder + "; most CLIs have " + BUNDLED);
      }
      return new Fixture(Recording.parse(resource, new String(in.readAllBytes(), UTF_8)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Reads a fixture's file.
   *
   * @throws IllegalArgumentException if it is no fixture; the message gives the line
   */
  public static Fixture read(Path file) {
    try {
      return new Fixture(Recording.parse(PathText.of(file), Files.readString(file)));
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Cannot read the fixture " + PathText.of(file) + " as UTF-8 text", e);
    }
  }

  /** As {@link #read}, from the text of such a file. */
  public static Fixture parse(String text) {
    return new Fixture(Recording.parse("The fixture", text));
  }

  /** Writes the file, and creates its directory if need be. */
  public void write(Path file) {
    try {
      Files.createDirectories(file.toAbsolutePath().getParent());
      Files.write(file, recording.format().getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The id of the engine that reads it. */
  public String engine() {
    return recording.header().string("engine");
  }

  /** The version of the CLI, or "". */
  public String cliVersion() {
    return recording.header().string("version");
  }

  /** Whether someone wrote it, and no real CLI did. */
  public boolean isAuthored() {
    return recording.header().string("origin").equals("authored");
  }

  @Override
  public String toString() {
    return "Fixture" + recording.header();
  }
}
