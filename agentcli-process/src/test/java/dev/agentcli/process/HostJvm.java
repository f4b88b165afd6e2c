package dev.agentcli.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.sun.jna.Native;
import dev.agentcli.process.os.Platform;
import dev.agentcli.spi.Command;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import org.slf4j.Logger;

/** Drives a {@link Host}, which runs from one fat jar and has a temporary folder of its own. */
final class HostJvm implements AutoCloseable {
  static final List<String> WITHOUT_JNA = List.of("-Djna.nounpack=true", "-Djna.nosys=true");

  private static Path fatJar;

  final Process process;
  final Path temporary;

  HostJvm(Mode mode, Path folder) throws IOException {
    this(mode, folder, List.of());
  }

  /** The prefix is a program that executes the JVM. */
  HostJvm(Mode mode, Path folder, List<String> prefix) throws IOException {
    temporary = openToAll(Files.createTempDirectory(openToAll(folder), "host"));
    List<String> command = new ArrayList<>(prefix);
    command.addAll(command(mode, temporary));
    process =
        new ProcessBuilder(command).redirectError(folder.resolve("host.log").toFile()).start();
  }

  static List<String> command(Mode mode, Path temporary) throws IOException {
    List<String> command = new ArrayList<>(List.of(Puppet.JAVA.toString()));
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-XX:-PrintWarnings"));
    command.add("-Xlog:disable");
    command.add("-Djava.io.tmpdir=" + temporary);
    command.add("-Djna.tmpdir=" + temporary.resolveSibling("jna"));
    // Here JNA really fails to load, and the launcher has to notice.
    command.addAll(mode == Mode.NO_JNA ? WITHOUT_JNA : List.of());
    command.addAll(List.of("-cp", fatJar().toString(), Host.class.getName()));
    command.add((mode == Mode.NO_JNA ? Mode.LOCAL : mode).name());
    return command;
  }

  static Path openToAll(Path path) throws IOException {
    return Platform.WINDOWS
        ? path
        : Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwxrwxrwx"));
  }

  String start(Command command) throws IOException {
    return order(startOrder(command));
  }

  static String startOrder(Command command) {
    return "start\t" + command.program() + "\t" + String.join("\t", command.arguments());
  }

  String order(String line) throws IOException {
    process.getOutputStream().write((line + "\n").getBytes(UTF_8));
    process.getOutputStream().flush();
    return Observe.line(process.getInputStream());
  }

  /** Lets the main method return, with its runs still going. */
  void shutDown() throws IOException, InterruptedException {
    process.getOutputStream().close();
    assertThat(process.waitFor()).isZero();
  }

  void kill() {
    process.toHandle().destroyForcibly();
    process.onExit().join();
  }

  @Override
  public void close() throws IOException {
    process.getOutputStream().close();
    process.onExit().completeOnTimeout(process, 20, TimeUnit.SECONDS).join();
    kill();
    if (Platform.WINDOWS) {
      // The watchdog and its console run in the folder, which can stay locked after the JVM ends.
      assertThatCode(() -> Observe.until("the folder is free", temporary.toFile()::delete))
          .doesNotThrowAnyException();
    }
  }

  private static synchronized Path fatJar() throws IOException {
    if (fatJar == null) {
      Path jar = Files.createTempFile("launcher-test", ".jar");
      jar.toFile().deleteOnExit();
      assertThat(jar.toFile().setReadable(true, false)).isTrue();
      try (FileSystem all = newJar(jar)) {
        for (Class<?> part :
            List.of(Host.class, LocalLauncher.class, Command.class, Native.class, Logger.class)) {
          Path home = Puppet.home(part);
          try (FileSystem zip = Files.isDirectory(home) ? null : FileSystems.newFileSystem(home)) {
            copy(zip == null ? home : zip.getPath("/"), all.getPath("/"));
          }
        }
      }
      fatJar = jar;
    }
    return fatJar;
  }

  private static FileSystem newJar(Path file) throws IOException {
    new JarOutputStream(Files.newOutputStream(file)).close();
    return FileSystems.newFileSystem(file, Map.of("compressionMethod", "STORED"));
  }

  private static void copy(Path from, Path to) throws IOException {
    try (Stream<Path> entries = Files.walk(from)) {
      for (Path file : entries.filter(Files::isRegularFile).toList()) {
        Path copy = to.resolve(from.relativize(file).toString().replace('\\', '/'));
        Files.createDirectories(copy.getParent());
        Files.write(copy, Files.readAllBytes(file));
      }
    }
  }
}
