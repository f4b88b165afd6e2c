package dev.agentcli.process.posix;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import dev.agentcli.process.os.Invocation;
import dev.agentcli.process.os.Pipes;
import dev.agentcli.process.os.Platform;
import dev.agentcli.process.os.Spawner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Starts a child by {@code posix_spawn}: in a session of its own, with default signal handling and
 * exact bytes, and with no thread to wait for it. ProcessBuilder offers none of these.
 *
 * @param hasCloseFrom whether the library can close all descriptors at once (glibc 2.34)
 * @param hasChdir whether it can set the child's directory (glibc 2.29)
 */
public record NativeSpawner(Libc libc, boolean hasCloseFrom, boolean hasChdir) implements Spawner {
  private static final int SETSIGDEF = 0x04;
  private static final int SETSIGMASK = 0x08;
  private static final int SETSID = Platform.MACOS ? 0x400 : 0x80;
  private static final int CLOEXEC_DEFAULT = Platform.MACOS ? 0x4000 : 0;

  /** More than any C library needs for its opaque types. */
  private static final int OPAQUE_BYTES = 1024;

  /** How many descriptors other threads may open between the count and the spawn. */
  private static final int DESCRIPTOR_MARGIN = 256;

  /**
   * Loads the C library.
   *
   * @throws LinkageError if JNA is absent or cannot load, or the system is not supported
   */
  public static NativeSpawner load() {
    if (!(Platform.LINUX || Platform.MACOS) || Native.POINTER_SIZE != Long.BYTES) {
      throw new UnsatisfiedLinkError("Only 64-bit Linux and macOS are supported");
    }
    return new NativeSpawner(
        Native.load("c", Libc.class),
        has("posix_spawn_file_actions_addclosefrom_np"),
        has("posix_spawn_file_actions_addchdir_np"));
  }

  private static boolean has(String function) {
    try {
      NativeLibrary.getInstance("c").getFunction(function);
      return true;
    } catch (UnsatisfiedLinkError absent) {
      return false;
    }
  }

  @Override
  public NativeChild spawn(Invocation invocation) throws IOException {
    return spawn(invocation, List.of());
  }

  /** The extra descriptor, if any, becomes the child's number 3. It stays the caller's to close. */
  public NativeChild spawn(Invocation invocation, List<PosixPipe> extra) throws IOException {
    List<PosixPipe> ours = new ArrayList<>();
    List<PosixPipe> theirs = new ArrayList<>();
    try {
      for (int stream = 0; stream < 3; stream++) {
        List<PosixPipe> ends = PosixPipe.pipe(libc);
        ours.add(ends.get(stream == 0 ? 1 : 0));
        theirs.add(ends.get(stream == 0 ? 0 : 1));
      }
      int pid = start(invocation, Stream.concat(theirs.stream(), extra.stream()).toList());
      return new NativeChild(libc, pid, new Pipes(ours.get(0), ours.get(1), ours.get(2)));
    } catch (IOException | RuntimeException | Error e) {
      ours.forEach(PosixPipe::close);
      throw e;
    } finally {
      theirs.forEach(PosixPipe::close);
    }
  }

  private int start(Invocation invocation, List<PosixPipe> inherited) throws IOException {
    try (Memory actions = new Memory(OPAQUE_BYTES);
        Memory attributes = new Memory(OPAQUE_BYTES);
        Memory argv = NativeText.array(NativeText.arguments(invocation));
        Memory envp = NativeText.array(NativeText.environment(libc, invocation))) {
      check(invocation, libc.posix_spawn_file_actions_init(actions));
      check(invocation, libc.posix_spawnattr_init(attributes));
      try {
        setAttributes(invocation, attributes);
        setActions(invocation, actions, inherited);
        int[] pid = new int[1];
        byte[] program = NativeText.terminated(NativeText.of(invocation.program()));
        check(invocation, libc.posix_spawn(pid, program, actions, attributes, argv, envp));
        return pid[0];
      } finally {
        libc.posix_spawn_file_actions_destroy(actions);
        libc.posix_spawnattr_destroy(attributes);
      }
    }
  }

  private void setAttributes(Invocation invocation, Pointer attributes) throws IOException {
    byte[] signals = new byte[OPAQUE_BYTES];
    check(invocation, libc.posix_spawnattr_setsigmask(attributes, signals));
    libc.sigfillset(signals);
    check(invocation, libc.posix_spawnattr_setsigdefault(attributes, signals));
    short flags = (short) (SETSIGDEF | SETSIGMASK | SETSID | CLOEXEC_DEFAULT);
    check(invocation, libc.posix_spawnattr_setflags(attributes, flags));
  }

  private void setActions(Invocation invocation, Pointer actions, List<PosixPipe> inherited)
      throws IOException {
    int count = inherited.size();
    for (int i = 0; i < count; i++) {
      check(
          invocation, libc.posix_spawn_file_actions_adddup2(actions, inherited.get(i).number(), i));
    }
    if (hasChdir) {
      byte[] directory = NativeText.terminated(NativeText.of(invocation.directory()));
      check(invocation, libc.posix_spawn_file_actions_addchdir_np(actions, directory));
    }
    if (hasCloseFrom) {
      check(invocation, libc.posix_spawn_file_actions_addclosefrom_np(actions, count));
    } else if (Platform.LINUX) {
      // A number past the JVM's limit is refused, and needs no closing.
      IntStream.range(count, highestDescriptor() + DESCRIPTOR_MARGIN)
          .forEach(number -> libc.posix_spawn_file_actions_addclose(actions, number));
    }
  }

  private static int highestDescriptor() throws IOException {
    try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
      return open.mapToInt(link -> Integer.parseInt(link.getFileName().toString())).max().orElse(0);
    }
  }

  private void check(Invocation invocation, int error) throws IOException {
    if (error != 0) {
      throw invocation.failure(libc.strerror(error));
    }
  }
}
