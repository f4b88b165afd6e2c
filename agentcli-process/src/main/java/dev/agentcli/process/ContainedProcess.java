package dev.agentcli.process;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.process.os.Background;
import dev.agentcli.process.os.PrivateFolder;
import dev.agentcli.process.os.ProcessTree;
import dev.agentcli.spi.RunningProcess;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The one way in which every run ends: ask, wait, kill, verify, remove the files. */
final class ContainedProcess implements RunningProcess {
  /** Killed processes need the processor to end, which a loaded machine is slow to give them. */
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private static final Duration PATIENCE_ON_RETRY = Duration.ofMillis(250);

  private final ProcessTree tree;
  private final PrivateFolder folder;
  private final Consumer<ContainedProcess> whenClean;
  private final OutputStream stdin;
  private final InputStream stdout;
  private final InputStream stderr;
  private final AtomicBoolean asked = new AtomicBoolean();
  private volatile @Nullable Cleanup cleanup;

  ContainedProcess(ProcessTree tree, PrivateFolder folder, Consumer<ContainedProcess> whenClean) {
    this.tree = tree;
    this.folder = folder;
    this.whenClean = whenClean;
    stdin = tree.pipes().stdin().output();
    stdout = tree.pipes().stdout().input();
    stderr = tree.pipes().stderr().input();
  }

  @Override
  public long pid() {
    return tree.pid();
  }

  @Override
  public Optional<Path> privateFolder() {
    return folder.path();
  }

  @Override
  public Optional<Set<Long>> living() {
    return tree.living();
  }

  @Override
  public OutputStream stdin() {
    return stdin;
  }

  @Override
  public InputStream stdout() {
    return stdout;
  }

  @Override
  public InputStream stderr() {
    return stderr;
  }

  @Override
  public CompletableFuture<ExitStatus> onExit() {
    return tree.exit().copy();
  }

  /** Only once, since many programs take a second request as an order to stop saving. */
  void ask() {
    if (!tree.exit().isDone() && asked.compareAndSet(false, true)) {
      tree.ask();
    }
  }

  @Override
  public Cleanup stop(Duration grace) {
    // No lock is held during the grace, so that another caller can cut it short.
    if (cleanup == null && grace.compareTo(Duration.ZERO) > 0) {
      ask();
      Background.await(tree.exit(), grace);
    }
    return kill();
  }

  private synchronized Cleanup kill() {
    Cleanup before = cleanup;
    if (before != null && before.isClean()) {
      return before;
    }
    Duration patience = before == null ? PATIENCE : PATIENCE_ON_RETRY;
    Cleanup result = tree.kill(patience);
    cleanup = result;
    tree.pipes().finish();
    folder.remove();
    if (result.isClean()) {
      Background.await(tree.exit(), patience);
      whenClean.accept(this);
    }
    return result;
  }

  @Override
  public void close() {
    if (cleanup == null) {
      kill();
    }
    tree.pipes().close();
  }
}
