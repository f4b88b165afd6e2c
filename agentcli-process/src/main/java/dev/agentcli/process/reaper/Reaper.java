package dev.agentcli.process.reaper;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.ExitStatus;
import dev.agentcli.process.os.Background;
import dev.agentcli.process.os.Invocation;
import dev.agentcli.process.posix.Libc;
import dev.agentcli.process.posix.NativeChild;
import dev.agentcli.process.posix.NativeText;
import dev.agentcli.process.posix.PosixPipe;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The JVM's side of the conversation with one reaper; reaper.pl describes it. */
public final class Reaper {
  private static final int SIGCONT = 18;

  /** Completes when the program was executed, could not be, or the reaper has gone. */
  final CompletableFuture<Void> settled = new CompletableFuture<>();

  /** Completes with the program's status, if the reaper lives to see it. */
  final CompletableFuture<ExitStatus> exit = new CompletableFuture<>();

  /** Completes when the reaper has gone, with whether it had no child left. */
  final CompletableFuture<Boolean> gone = new CompletableFuture<>();

  private final NativeChild child;
  private final PosixPipe socket;
  private final StringBuilder line = new StringBuilder();
  private volatile long programPid;
  private volatile int execError;
  private boolean empty;

  Reaper(NativeChild child, PosixPipe socket) {
    this.child = child;
    this.socket = socket;
  }

  NativeChild child() {
    return child;
  }

  /** 0 if the reaper never came to start the program. */
  long programPid() {
    return programPid;
  }

  int execError() {
    return execError;
  }

  /** By the socket, so that neither Perl nor a process list sees the variables. */
  void sendCommand(Libc libc, Invocation invocation) {
    send(
        message(
            invocation.directory(),
            NativeText.arguments(invocation),
            NativeText.environment(libc, invocation)));
  }

  /** A command as the script reads it. */
  public static byte[] message(Path directory, List<byte[]> arguments, List<byte[]> environment) {
    List<byte[]> fields = new ArrayList<>();
    fields.add(NativeText.of(directory));
    fields.add(Integer.toString(arguments.size()).getBytes(UTF_8));
    fields.addAll(arguments);
    fields.addAll(environment);
    int length = fields.stream().mapToInt(field -> field.length + 1).sum();
    ByteBuffer message = ByteBuffer.wrap(new byte[Integer.BYTES + length]).putInt(length);
    fields.forEach(field -> message.put(field).put((byte) 0));
    return message.array();
  }

  void terminateProgram() {
    resume();
    send(new byte[] {'t'});
  }

  void killAll() {
    resume();
    send(new byte[] {'k'});
  }

  /** The reaper blocks every signal that can be blocked, and SIGSTOP is not one. */
  void resume() {
    child.signal(SIGCONT);
  }

  private void send(byte[] bytes) {
    try {
      socket.output().write(bytes);
    } catch (IOException reaperGone) {
      // The listener learns the same from the end of the stream.
    }
  }

  /** Takes in what has arrived, and says whether more can come. */
  boolean listen() {
    byte[] bytes = new byte[128];
    int count;
    try {
      count = socket.input().read(bytes);
    } catch (IOException reset) {
      count = -1;
    }
    for (int i = 0; i < count; i++) {
      if (bytes[i] == '\n') {
        heard(line.toString());
        line.setLength(0);
      } else {
        line.append((char) bytes[i]);
      }
    }
    if (count < 0) {
      socket.close();
      if (child.poll().isEmpty()) {
        Background.until(() -> child.poll().isPresent());
      }
      gone.complete(empty);
      settled.complete(null);
    }
    return count >= 0;
  }

  private void heard(String answer) {
    String[] words = answer.split(" ", -1);
    switch (words[0]) {
      case "pid" -> programPid = Long.parseLong(words[1]);
      case "failed" -> execError = Integer.parseInt(words[1]);
      case "running" -> settled.complete(null);
      case "exit" -> exit.complete(NativeChild.decode(Integer.parseInt(words[1])));
      default -> empty = answer.equals("empty");
    }
  }
}
