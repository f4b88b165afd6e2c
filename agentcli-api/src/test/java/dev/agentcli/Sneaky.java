package dev.agentcli;

import java.io.IOException;

/** Throws a checked exception undeclared, as Kotlin and Lombok do. */
final class Sneaky {
  private Sneaky() {}

  static void fail() {
    fail(new IOException("injected"));
  }

  @SuppressWarnings("unchecked")
  static <E extends Throwable> void fail(Throwable thrown) throws E {
    throw (E) thrown;
  }
}
