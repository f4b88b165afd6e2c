package dev.agentcli.process;

/** The JVM's ends of a program's three streams. */
record Pipes(Pipe stdin, Pipe stdout, Pipe stderr) {
  /** Makes writing fail, and reading end after what has been written. */
  void finish() {
    stdin.close();
    stdout.finish();
    stderr.finish();
  }

  void close() {
    stdin.close();
    stdout.close();
    stderr.close();
  }
}
