package dev.agentcli;

import java.util.OptionalInt;

/** How a process ended: with a code, by a signal, or (both absent) in a way that nobody saw. */
public record ExitStatus(OptionalInt code, OptionalInt signal) {
  public static ExitStatus exited(int code) {
    return new ExitStatus(OptionalInt.of(code), OptionalInt.empty());
  }

  public static ExitStatus signalled(int signal) {
    return new ExitStatus(OptionalInt.empty(), OptionalInt.of(signal));
  }

  public static ExitStatus unknown() {
    return new ExitStatus(OptionalInt.empty(), OptionalInt.empty());
  }

  /** Whether the exit code is 0. */
  public boolean isSuccess() {
    return code.equals(OptionalInt.of(0));
  }

  @Override
  public String toString() {
    if (code.isPresent()) {
      return "exit code " + code.getAsInt();
    }
    return signal.isPresent() ? "signal " + signal.getAsInt() : "an unknown exit status";
  }
}
