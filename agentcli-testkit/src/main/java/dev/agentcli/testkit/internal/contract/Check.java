package dev.agentcli.testkit.internal.contract;

/** Assertions that need no library. */
final class Check {
  private Check() {}

  static void that(boolean condition, String otherwise) {
    if (!condition) {
      throw new AssertionError(otherwise);
    }
  }

  static void same(String what, Object expected, Object actual) {
    that(expected.equals(actual), what + ": expected " + expected + ", but got " + actual);
  }
}
