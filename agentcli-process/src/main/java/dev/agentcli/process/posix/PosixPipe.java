package dev.agentcli.process.posix;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import dev.agentcli.process.os.Pipe;
import dev.agentcli.process.os.Platform;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A POSIX pipe or socket. Waiting is done in short polls, which is how closing frees a thread. */
public final class PosixPipe extends Pipe {
  private static final int F_DUPFD = 0;
  private static final int F_SETFD = 2;
  private static final int FD_CLOEXEC = 1;
  private static final int AF_UNIX = 1;
  private static final int SOCK_STREAM = 1;
  private static final short POLLIN = 1;
  private static final short POLLOUT = 4;
  private static final int POLL_ENTRY_BYTES = 8;
  private static final int POLL_MILLIS = 200;
  private static final int BUFFER_BYTES = 64 * 1024;

  /** This much can be written without blocking once poll has reported room. */
  private static final int PIPE_BUF = Platform.LINUX ? 4096 : 512;

  /** Lower numbers are the ones that a child's descriptors are copied to. */
  private static final int LOWEST = 4;

  private final Libc libc;
  private final int number;
  private @Nullable Memory buffer;

  private PosixPipe(Libc libc, int created) {
    this.libc = libc;
    number = created < LOWEST ? libc.fcntl(created, F_DUPFD, LOWEST) : created;
    if (number != created) {
      libc.close(created);
    }
    libc.fcntl(number, F_SETFD, FD_CLOEXEC);
  }

  /** The end to read and the end to write. */
  public static List<PosixPipe> pipe(Libc libc) throws IOException {
    int[] ends = new int[2];
    return pair(libc, libc.pipe(ends), ends);
  }

  public static List<PosixPipe> socketPair(Libc libc) throws IOException {
    int[] ends = new int[2];
    return pair(libc, libc.socketpair(AF_UNIX, SOCK_STREAM, 0, ends), ends);
  }

  private static List<PosixPipe> pair(Libc libc, int result, int[] ends) throws IOException {
    if (result != 0) {
      throw new IOException("Cannot make a pipe: " + libc.strerror(Native.getLastError()));
    }
    return List.of(new PosixPipe(libc, ends[0]), new PosixPipe(libc, ends[1]));
  }

  /** Waits up to the limit, and returns those that have input or have ended. */
  public static List<PosixPipe> readable(Libc libc, List<PosixPipe> all, Duration limit) {
    return poll(libc, all, POLLIN, (int) limit.toMillis());
  }

  private static List<PosixPipe> poll(Libc libc, List<PosixPipe> all, short event, int millis) {
    ByteBuffer entries =
        ByteBuffer.wrap(new byte[all.size() * POLL_ENTRY_BYTES]).order(ByteOrder.nativeOrder());
    all.forEach(one -> entries.putInt(one.number).putShort(event).putShort((short) 0));
    int result;
    do {
      result = libc.poll(entries.array(), all.size(), millis);
    } while (result < 0 && Native.getLastError() == Libc.EINTR);
    List<PosixPipe> ready = new ArrayList<>();
    for (int i = 0; i < all.size(); i++) {
      if (entries.getShort((i + 1) * POLL_ENTRY_BYTES - Short.BYTES) != 0) {
        ready.add(all.get(i));
      }
    }
    return ready;
  }

  int number() {
    return number;
  }

  @Override
  protected int readSome(byte[] bytes, int offset, int length, boolean mayWait) throws IOException {
    if (poll(libc, List.of(this), POLLIN, mayWait ? POLL_MILLIS : 0).isEmpty()) {
      return 0;
    }
    if (buffer == null) {
      buffer = new Memory(BUFFER_BYTES);
    }
    long count = libc.read(number, buffer, Math.min(length, BUFFER_BYTES));
    if (count <= 0) {
      return count == 0 ? -1 : interruptedOrThrow();
    }
    buffer.read(0, bytes, offset, (int) count);
    return (int) count;
  }

  @Override
  protected int writeSome(byte[] bytes, int offset, int length) throws IOException {
    if (poll(libc, List.of(this), POLLOUT, POLL_MILLIS).isEmpty()) {
      return 0;
    }
    byte[] piece = Arrays.copyOfRange(bytes, offset, offset + Math.min(length, PIPE_BUF));
    long count = libc.write(number, piece, piece.length);
    return count < 0 ? interruptedOrThrow() : (int) count;
  }

  private int interruptedOrThrow() throws IOException {
    int error = Native.getLastError();
    if (error != Libc.EINTR) {
      throw new IOException(libc.strerror(error));
    }
    return 0;
  }

  @Override
  protected void release() {
    libc.close(number);
    if (buffer != null) {
      buffer.close();
    }
  }
}
