package dev.agentcli.process.windows;

import com.sun.jna.Native;
import dev.agentcli.process.os.Background;
import dev.agentcli.process.os.Pipe;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/** One end of an anonymous pipe. A transfer blocks until it is done or cancelled. */
final class WindowsPipe extends Pipe {
  private static final int BUFFER_BYTES = 64 * 1024;
  private static final int ERROR_BROKEN_PIPE = 109;
  private static final int ERROR_OPERATION_ABORTED = 995;

  private final Kernel32 kernel;
  private final long handle;
  private boolean open = true;

  private WindowsPipe(Kernel32 kernel, long handle) {
    this.kernel = kernel;
    this.handle = handle;
  }

  /** The end to read and the end to write. Neither can be inherited. */
  static List<WindowsPipe> create(Kernel32 kernel) throws IOException {
    long[] read = new long[1];
    long[] write = new long[1];
    WindowsError.check(
        kernel, kernel.CreatePipe(read, write, null, BUFFER_BYTES), "Cannot make a pipe");
    return List.of(new WindowsPipe(kernel, read[0]), new WindowsPipe(kernel, write[0]));
  }

  long handle() {
    return handle;
  }

  @Override
  protected int readSome(byte[] bytes, int offset, int length, boolean mayWait) throws IOException {
    int[] count = new int[1];
    if (!mayWait
        && kernel.PeekNamedPipe(handle, null, 0, new int[1], count, new int[1])
        && count[0] == 0) {
      return 0;
    }
    byte[] piece = new byte[Math.min(length, BUFFER_BYTES)];
    boolean done = kernel.ReadFile(handle, piece, piece.length, count, null);
    if (!done && Native.getLastError() == ERROR_BROKEN_PIPE) {
      return -1;
    }
    checkUnlessCancelled(done, "Cannot read from the program");
    System.arraycopy(piece, 0, bytes, offset, count[0]);
    return count[0];
  }

  @Override
  protected int writeSome(byte[] bytes, int offset, int length) throws IOException {
    int[] count = new int[1];
    byte[] piece = Arrays.copyOfRange(bytes, offset, offset + Math.min(length, BUFFER_BYTES));
    checkUnlessCancelled(
        kernel.WriteFile(handle, piece, piece.length, count, null), "Cannot write to the program");
    return count[0];
  }

  private void checkUnlessCancelled(boolean done, String what) throws IOException {
    WindowsError.check(kernel, done || Native.getLastError() == ERROR_OPERATION_ABORTED, what);
  }

  /** It is repeated, because a cancellation just before the transfer begins is lost. */
  @Override
  protected void wake() {
    if (isBusy()) {
      Background.until(this::cancel);
    }
  }

  private synchronized boolean cancel() {
    return !open || !isBusy() || kernel.CancelIoEx(handle, null);
  }

  @Override
  protected synchronized void release() {
    open = false;
    kernel.CloseHandle(handle);
  }
}
