package dev.agentcli.process.os;

/** The JVM's ends of a program's three streams. */
public record Pipes(Pipe stdin, Pipe stdout, Pipe stderr) {
  /** Makes writing fail, and reading end after what has been written. */
  public void finish() {
    stdin.close();
    stdout.finish();
    stderr.finish();
  }

  public void close() {
    stdin.close();
    stdout.close();
    stderr.close();
  }
}
