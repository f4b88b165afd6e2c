package dev.agentcli.process.posix;

import com.sun.jna.Library;
import com.sun.jna.Pointer;
import org.jspecify.annotations.Nullable;

/** The C library of 64-bit Linux and macOS. */
public interface Libc extends Library {
  int EINTR = 4;
  int SIGKILL = 9;
  int SIGTERM = 15;

  int pipe(int[] ends);

  int socketpair(int domain, int type, int protocol, int[] ends);

  int fcntl(int descriptor, int command, Object... argument);

  int poll(byte[] entries, long count, int timeoutMillis);

  long read(int descriptor, Pointer buffer, long count);

  long write(int descriptor, byte[] bytes, long count);

  int close(int descriptor);

  int kill(int pid, int signal);

  int waitpid(int pid, int[] status, int options);

  int getsid(int pid);

  int prlimit(int pid, int resource, long[] limits, @Nullable Pointer old);

  @Nullable Pointer getenv(String name);

  String strerror(int error);

  int posix_spawn(
      int[] pid, byte[] path, Pointer actions, Pointer attributes, Pointer argv, Pointer envp);

  int posix_spawn_file_actions_init(Pointer actions);

  int posix_spawn_file_actions_destroy(Pointer actions);

  int posix_spawn_file_actions_adddup2(Pointer actions, int from, int to);

  int posix_spawn_file_actions_addclose(Pointer actions, int descriptor);

  int posix_spawn_file_actions_addclosefrom_np(Pointer actions, int first);

  int posix_spawn_file_actions_addchdir_np(Pointer actions, byte[] path);

  int posix_spawnattr_init(Pointer attributes);

  int posix_spawnattr_destroy(Pointer attributes);

  int posix_spawnattr_setflags(Pointer attributes, short flags);

  int posix_spawnattr_setsigmask(Pointer attributes, byte[] signals);

  int posix_spawnattr_setsigdefault(Pointer attributes, byte[] signals);

  int sigfillset(byte[] signals);
}
