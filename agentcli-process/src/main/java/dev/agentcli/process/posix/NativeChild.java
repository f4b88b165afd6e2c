package dev.agentcli.process.posix;

import dev.agentcli.ExitStatus;
import dev.agentcli.process.os.Child;
import dev.agentcli.process.os.Pipes;
import java.util.Optional;

/** A child of {@link NativeSpawner}. Its id is ours until it is collected, so signals are safe. */
public final class NativeChild implements Child {
  private static final int WNOHANG = 1;

  private final Libc libc;
  private final int pid;
  private final Pipes pipes;
  private Optional<ExitStatus> status = Optional.empty();

  NativeChild(Libc libc, int pid, Pipes pipes) {
    this.libc = libc;
    this.pid = pid;
    this.pipes = pipes;
  }

  public static ExitStatus decode(int waitStatus) {
    int signal = waitStatus & 0x7f;
    return signal == 0 ? ExitStatus.exited((waitStatus >> 8) & 0xff) : ExitStatus.signalled(signal);
  }

  @Override
  public long pid() {
    return pid;
  }

  @Override
  public Pipes pipes() {
    return pipes;
  }

  @Override
  public synchronized Optional<ExitStatus> poll() {
    if (status.isEmpty()) {
      int[] waitStatus = new int[1];
      int result = libc.waitpid(pid, waitStatus, WNOHANG);
      if (result != 0) {
        // It fails if the host ignores SIGCHLD, or collects children that are not its own.
        status = Optional.of(result == pid ? decode(waitStatus[0]) : ExitStatus.unknown());
      }
    }
    return status;
  }

  public synchronized void signal(int signal) {
    if (poll().isEmpty()) {
      libc.kill(pid, signal);
    }
  }

  @Override
  public void terminate() {
    signal(Libc.SIGTERM);
  }

  @Override
  public void kill() {
    signal(Libc.SIGKILL);
  }
}
