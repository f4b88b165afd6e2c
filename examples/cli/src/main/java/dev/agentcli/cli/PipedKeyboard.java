package dev.agentcli.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Plain lines from stdin, with prompts on stderr. A thread reads ahead, so that a wait can end. */
final class PipedKeyboard implements Keyboard {
  private final Console console;
  private final BlockingQueue<Optional<String>> lines = new LinkedBlockingQueue<>(100);
  private boolean reading;
  private boolean ended;

  PipedKeyboard(Console console) {
    this.console = console;
  }

  @Override
  public synchronized Optional<String> readLine(String prompt) throws InterruptedException {
    if (!reading) {
      reading = true;
      Thread reader = new Thread(this::readAll, "stdin");
      reader.setDaemon(true);
      reader.start();
    }
    console.err().print(prompt);
    console.err().flush();
    Optional<String> line = ended ? Optional.empty() : lines.take();
    ended = line.isEmpty();
    if (!console.interactive()) {
      console.err().println();
    }
    return line;
  }

  @Override
  public synchronized Optional<String> typedLine() {
    Optional<String> next = lines.peek();
    return next != null && next.isPresent() ? lines.remove() : Optional.empty();
  }

  private void readAll() {
    BufferedReader in = new BufferedReader(new InputStreamReader(console.in(), UTF_8));
    try {
      try {
        for (String line = in.readLine(); line != null; line = in.readLine()) {
          lines.put(Optional.of(Console.withoutBom(line)));
        }
      } catch (IOException e) {
        console.err().println("agentcli: cannot read stdin: " + e.getMessage());
      }
      lines.put(Optional.empty());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
