package dev.agentcli.process.os;

import dev.agentcli.ExitStatus;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A direct child of the JVM. No thread waits for it, so its owner has to poll. */
public interface Child {
  long pid();

  Pipes pipes();

  /** Its status, if it has ended. The first such answer releases its process id. */
  Optional<ExitStatus> poll();

  /** Asks it to end, unless it has. */
  void terminate();

  /** Kills it alone, unless it has ended. */
  void kill();

  /** Starts polling. */
  default CompletableFuture<ExitStatus> watch() {
    CompletableFuture<ExitStatus> exit = new CompletableFuture<>();
    Background.until(
        () -> {
          poll().ifPresent(exit::complete);
          return exit.isDone();
        });
    return exit;
  }

  /** Gets rid of it without waiting. */
  default void discard() {
    kill();
    pipes().close();
    Background.until(() -> poll().isPresent());
  }
}
