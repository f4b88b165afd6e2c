package dev.agentcli.testkit.internal.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.RunningProcess;
import java.io.ByteArrayOutputStream;
import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** A process whose traffic is noted, line by line, as the host sends and reads it. */
public final class TappedProcess implements RunningProcess {
  private static final int SIGNALLED = 128;

  private final Command command;
  private final RunningProcess process;
  private final ReportFiles files;
  private final long start = System.nanoTime();
  private final List<Transcript.Entry> entries = new ArrayList<>();
  private final Tap in = new Tap(Transcript.Channel.IN);
  private final Tap out = new Tap(Transcript.Channel.OUT);
  private final Tap err = new Tap(Transcript.Channel.ERR);

  public TappedProcess(Command command, RunningProcess process, Machine machine) {
    files = new ReportFiles(command, machine);
    this.command = command;
    this.process = process;
  }

  public Command command() {
    return command;
  }

  /** What has passed so far. */
  public synchronized Transcript transcript() {
    Stream.of(in, out, err).forEach(Tap::endLine);
    ExitStatus status = process.onExit().getNow(ExitStatus.unknown());
    return new Transcript(
        command.arguments().stream()
            .map(word -> Command.resolve(word, Path.of("/private")))
            .toList(),
        entries,
        status.code().orElse(SIGNALLED + status.signal().orElse(9)));
  }

  private synchronized void note(Transcript.Channel channel, String text) {
    if (channel == Transcript.Channel.IN || channel == Transcript.Channel.EOF) {
      noteFiles();
    }
    entries.add(new Transcript.Entry((System.nanoTime() - start) / 1_000_000, channel, text));
  }

  /** The host may have read them at any time since it last spoke, so that is where they go. */
  private synchronized void noteFiles() {
    int at = entries.size();
    while (at > 0 && entries.get(at - 1).channel() != Transcript.Channel.IN) {
      at--;
    }
    for (String text : privateFolder().map(files::growth).orElse(List.of())) {
      long time = at == 0 ? 0 : entries.get(at - 1).at();
      entries.add(at++, new Transcript.Entry(time, Transcript.Channel.FILE, text));
    }
  }

  @Override
  public Optional<String> lost() {
    return process.lost();
  }

  @Override
  public Optional<Path> privateFolder() {
    return process.privateFolder();
  }

  @Override
  public long pid() {
    return process.pid();
  }

  @Override
  public OutputStream stdin() {
    return new FilterOutputStream(process.stdin()) {
      @Override
      public void write(int b) throws IOException {
        write(new byte[] {(byte) b}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        in.pass(bytes, offset, length);
        out.write(bytes, offset, length);
      }

      @Override
      public void close() throws IOException {
        // A replay waits for this, so it counts only if the process could have waited for it.
        if (!process.onExit().isDone()) {
          in.endLine();
          note(Transcript.Channel.EOF, "");
        }
        super.close();
      }
    };
  }

  @Override
  public InputStream stdout() {
    return tapped(process.stdout(), out);
  }

  @Override
  public InputStream stderr() {
    return tapped(process.stderr(), err);
  }

  private static InputStream tapped(InputStream stream, Tap tap) {
    return new FilterInputStream(stream) {
      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        int count = super.read(bytes, offset, length);
        tap.pass(bytes, offset, count);
        return count;
      }
    };
  }

  @Override
  public CompletableFuture<ExitStatus> onExit() {
    return process.onExit();
  }

  @Override
  public Cleanup stop(Duration grace) {
    noteFiles();
    return process.stop(grace);
  }

  @Override
  public void close() {
    process.close();
  }

  private final class Tap {
    private final Transcript.Channel channel;
    private final ByteArrayOutputStream line = new ByteArrayOutputStream();

    Tap(Transcript.Channel channel) {
      this.channel = channel;
    }

    void pass(byte[] bytes, int offset, int length) {
      synchronized (TappedProcess.this) {
        for (int at = offset; at < offset + length; at++) {
          line.write(bytes[at]);
          if (bytes[at] == '\n') {
            endLine();
          }
        }
      }
    }

    void endLine() {
      synchronized (TappedProcess.this) {
        if (line.size() > 0) {
          note(channel, line.toString(UTF_8));
          line.reset();
        }
      }
    }
  }
}
