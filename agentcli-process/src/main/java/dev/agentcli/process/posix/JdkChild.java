package dev.agentcli.process.posix;

import dev.agentcli.ExitStatus;
import dev.agentcli.process.os.Child;
import dev.agentcli.process.os.Invocation;
import dev.agentcli.process.os.Pipes;
import dev.agentcli.spi.PathText;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.util.Map;
import java.util.Optional;

/** A child that ProcessBuilder started, for a POSIX host where JNA cannot load. */
public record JdkChild(Process process, Pipes pipes) implements Child {
  /** What the JDK encodes arguments and variables in, with '?' for whatever does not fit. */
  private static final Charset CHARSET =
      Runtime.version().feature() > 17
          ? Charset.forName(System.getProperty("sun.jnu.encoding"))
          : Charset.defaultCharset();

  public static JdkChild spawn(Invocation invocation) throws IOException {
    ProcessBuilder builder = new ProcessBuilder();
    builder.directory(new File(encodable(invocation, PathText.of(invocation.directory()))));
    builder.command().add(encodable(invocation, PathText.of(invocation.program())));
    for (String argument : invocation.arguments()) {
      builder.command().add(encodable(invocation, argument));
    }
    // A variable that is left alone keeps its original bytes.
    Map<String, String> environment = builder.environment();
    environment.keySet().removeIf(name -> !invocation.environment().containsKey(name));
    for (Map.Entry<String, String> variable : invocation.environment().entrySet()) {
      if (!variable.getValue().equals(environment.get(variable.getKey()))) {
        environment.put(
            encodable(invocation, variable.getKey()), encodable(invocation, variable.getValue()));
      }
    }
    Process process = builder.start();
    return new JdkChild(
        process,
        new Pipes(
            new JdkPipe(process, InputStream.nullInputStream(), process.getOutputStream()),
            new JdkPipe(process, process.getInputStream(), OutputStream.nullOutputStream()),
            new JdkPipe(process, process.getErrorStream(), OutputStream.nullOutputStream())));
  }

  private static String encodable(Invocation invocation, String text) throws IOException {
    if (!CHARSET.newEncoder().canEncode(text)) {
      throw invocation.failure(
          "a path, an argument or a variable cannot be written in "
              + CHARSET
              + ". Start the JVM with a UTF-8 locale, or let JNA load");
    }
    return text;
  }

  @Override
  public long pid() {
    return process.pid();
  }

  @Override
  public Optional<ExitStatus> poll() {
    return process.isAlive()
        ? Optional.empty()
        : Optional.of(ExitStatus.exited(process.exitValue()));
  }

  @Override
  public void terminate() {
    whileItsIdIsOurs().ifPresent(ProcessHandle::destroy);
  }

  @Override
  public void kill() {
    whileItsIdIsOurs().ifPresent(ProcessHandle::destroyForcibly);
  }

  /**
   * {@link Process#destroy} would also close the streams. A handle alone would signal a stranger
   * that got the id within the same clock tick.
   */
  private Optional<ProcessHandle> whileItsIdIsOurs() {
    return Optional.of(process).filter(Process::isAlive).map(Process::toHandle);
  }
}
