package dev.agentcli.process;

import dev.agentcli.spi.Command;
import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The program that the portable tests launch. Its first argument says what it does. */
final class Puppet {
  static final Path JAVA =
      Path.of(
          System.getProperty("java.home"), "bin", File.separatorChar == '\\' ? "java.exe" : "java");

  private Puppet() {}

  static Command.Builder command(String... arguments) {
    return Command.builder(JAVA).arguments(jvmArguments()).arguments(arguments);
  }

  private static List<String> jvmArguments() {
    return List.of(
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-XX:-UsePerfData",
        "-XX:-PrintWarnings",
        "-cp",
        home(Puppet.class).toString(),
        Puppet.class.getName());
  }

  /** The folder or jar that a class came from. */
  static Path home(Class<?> type) {
    try {
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }

  public static void main(String[] args) throws Exception {
    List<String> rest = List.of(args).subList(1, args.length);
    switch (args[0]) {
      case "print" -> System.out.print(String.join("\0", rest));
      case "variables" -> System.out.print(rest.stream().map(System::getenv).toList());
      case "directory" ->
          System.out.print(Path.of("").toRealPath() + "\0" + new File(".").list().length);
      case "file" -> {
        System.out.print(args[1] + "\n");
        Files.copy(Path.of(args[1]), System.out);
      }
      case "copy" -> System.in.transferTo(System.out);
      case "exit" -> {
        System.err.print("farewell");
        System.exit(Integer.parseInt(args[1]));
      }
      case "stay" -> stay("ready");
      case "parent" -> {
        long child = startChild();
        if (rest.contains("stay")) {
          stay(Long.toString(child));
        }
        System.out.print(child + "\n");
      }
      default -> throw new IllegalArgumentException(args[0]);
    }
    System.out.flush();
  }

  /** The child shares this process's stdin and stderr. */
  private static long startChild() throws IOException {
    ProcessBuilder builder = new ProcessBuilder(JAVA.toString()).inheritIO();
    builder.command().addAll(jvmArguments());
    builder.command().add("stay");
    Process child = builder.redirectOutput(ProcessBuilder.Redirect.PIPE).start();
    if (child.getInputStream().read() < 0) {
      throw new IOException("The child did not start");
    }
    return child.pid();
  }

  private static void stay(String line) throws InterruptedException {
    System.out.print(line + "\n");
    System.out.flush();
    Thread.sleep(120_000);
  }
}
