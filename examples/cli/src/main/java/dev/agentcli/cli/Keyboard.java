package dev.agentcli.cli;

import java.io.IOException;
import java.util.Optional;

/** Where a person's lines come from. */
interface Keyboard extends AutoCloseable {
  /**
   * The next line, or empty at the end of the input.
   *
   * @throws InterruptedException after Ctrl-C, or if the thread is interrupted
   */
  Optional<String> readLine(String prompt) throws InterruptedException;

  /** A whole line that has been typed unasked. It does not wait for one. */
  Optional<String> typedLine();

  /** Runs the action on Ctrl-C while no line is being read, where this keyboard can catch it. */
  default void onCtrlC(Runnable action) {}

  @Override
  default void close() throws IOException {}
}
