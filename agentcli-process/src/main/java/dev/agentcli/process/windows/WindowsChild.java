package dev.agentcli.process.windows;

import dev.agentcli.ExitStatus;
import dev.agentcli.process.os.Child;
import dev.agentcli.process.os.Pipes;
import java.util.Optional;

/** A child of {@link WindowsSpawner}. */
final class WindowsChild implements Child {
  static final int KILLED = 1;

  private final Kernel32 kernel;
  private final long handle;
  private final long pid;
  private final Pipes pipes;
  private Optional<ExitStatus> status = Optional.empty();

  WindowsChild(Kernel32 kernel, long handle, long pid, Pipes pipes) {
    this.kernel = kernel;
    this.handle = handle;
    this.pid = pid;
    this.pipes = pipes;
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
    if (status.isEmpty() && kernel.WaitForSingleObject(handle, 0) == 0) {
      int[] code = new int[1];
      boolean known = kernel.GetExitCodeProcess(handle, code);
      status = Optional.of(known ? ExitStatus.exited(code[0]) : ExitStatus.unknown());
      kernel.CloseHandle(handle);
    }
    return status;
  }

  /** No signal reaches a program on another console, so the request is the end of its input. */
  @Override
  public void terminate() {
    pipes.stdin().close();
  }

  @Override
  public synchronized void kill() {
    if (status.isEmpty()) {
      kernel.TerminateProcess(handle, KILLED);
    }
  }
}
