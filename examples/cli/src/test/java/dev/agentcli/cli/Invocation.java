package dev.agentcli.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Json;
import dev.agentcli.testkit.FakeAgent;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** One run of the command line in this JVM. */
record Invocation(int exit, String out, String err) {
  static Invocation of(String stdin, Object... arguments) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    Console console =
        new Console(
            new ByteArrayInputStream(stdin.getBytes(UTF_8)),
            new PrintStream(out, true, UTF_8),
            new PrintStream(err, true, UTF_8),
            false);
    int exit = Main.run(console, flat(arguments).toArray(String[]::new));
    return new Invocation(exit, out.toString(UTF_8), err.toString(UTF_8));
  }

  /** The arguments as text, with lists spread out. */
  static List<String> flat(Object... arguments) {
    return Stream.of(arguments)
        .flatMap(argument -> argument instanceof List<?> list ? list.stream() : Stream.of(argument))
        .map(String::valueOf)
        .toList();
  }

  static List<Object> on(FakeAgent fake, Path directory) {
    return List.of(
        "--engine", fake.engine(), "--executable", fake.executable(), "--dir", directory);
  }

  Json lastLine() {
    return Json.parse(out.lines().reduce((first, second) -> second).orElseThrow());
  }
}
