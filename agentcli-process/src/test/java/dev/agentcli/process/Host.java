package dev.agentcli.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Cleanup;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** A JVM that uses the launcher as it is told on stdin, with one line of answer for each order. */
public final class Host {
  private Host() {}

  public static void main(String[] args) throws Exception {
    ProcessLauncher launcher = Mode.valueOf(args[0]).launcher();
    BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    PrintStream answers = new PrintStream(System.out, true, UTF_8);
    RunningProcess process = null;
    for (String line = orders.readLine(); line != null; line = orders.readLine()) {
      List<String> words = List.of(line.split("\t", -1));
      Object answer;
      try {
        if (words.get(0).equals("start")) {
          process =
              launcher.launch(
                  Command.builder(Path.of(words.get(1)))
                      .arguments(words.subList(2, words.size()))
                      .privateFile("secret", "text")
                      .build());
          answer = process.pid();
        } else if (words.get(0).equals("ready")) {
          answer = "ready";
        } else {
          answer = obey(words.get(0), process);
        }
      } catch (IOException e) {
        answer = e.getMessage();
      }
      answers.print(answer + "\n");
      answers.flush();
    }
  }

  private static Object obey(String order, RunningProcess process) throws Exception {
    switch (order) {
      case "read" -> {
        return new BufferedReader(new InputStreamReader(process.stdout(), UTF_8)).readLine();
      }
      case "finish" -> {
        process.stdin().close();
        process.onExit().get();
      }
      case "cancel" -> process.stop(Duration.ofMillis(200));
      case "drain" -> {
        process.stop(Duration.ZERO);
        process.stdout().transferTo(OutputStream.nullOutputStream());
      }
      case "kill" -> process.close();
      default -> throw new IllegalArgumentException(order);
    }
    Cleanup cleanup = process.stop(Duration.ZERO);
    process.close();
    return cleanup;
  }
}
