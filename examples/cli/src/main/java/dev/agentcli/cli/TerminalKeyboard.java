package dev.agentcli.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Optional;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.UserInterruptException;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jline.utils.NonBlockingReader;

/** Lines with editing and history. */
final class TerminalKeyboard implements Keyboard {
  private final Terminal terminal;
  private final LineReader reader;

  TerminalKeyboard() throws IOException {
    terminal = TerminalBuilder.builder().encoding(UTF_8).dumb(true).build();
    reader =
        LineReaderBuilder.builder()
            .terminal(terminal)
            // Otherwise '!' and '\' in a prompt would not stay text.
            .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
            .build();
  }

  @Override
  public Optional<String> readLine(String prompt) throws InterruptedException {
    try {
      return Optional.of(reader.readLine(prompt));
    } catch (EndOfFileException e) {
      return Optional.empty();
    } catch (UserInterruptException e) {
      throw new InterruptedException();
    }
  }

  /** While no line is being read, the terminal does the editing and hands over only whole lines. */
  @Override
  public Optional<String> typedLine() {
    try {
      NonBlockingReader in = terminal.reader();
      if (in.peek(1) < 0) {
        return Optional.empty();
      }
      StringBuilder line = new StringBuilder();
      for (int next = in.read(); next >= 0 && next != '\n'; next = in.read(100)) {
        line.append((char) next);
      }
      return Optional.of(line.toString().strip());
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  @Override
  public void onCtrlC(Runnable action) {
    terminal.handle(Terminal.Signal.INT, signal -> action.run());
  }

  @Override
  public void close() throws IOException {
    terminal.close();
  }
}
