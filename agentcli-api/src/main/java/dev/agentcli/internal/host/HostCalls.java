package dev.agentcli.internal.host;

import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.spi.Out;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * All that one process waits for from the host. Each call gets exactly one reply, unless the CLI
 * withdraws it. Guarded by the process's lock, so no answer can outlive its turn.
 */
public final class HostCalls {
  private static final Logger LOG = LoggerFactory.getLogger(HostCalls.class);
  private static final int MAX_PENDING = 100;

  private final Scheduler scheduler;
  private final Consumer<Consumer<Out>> serial;
  private final Map<String, Pending<?>> pending = new LinkedHashMap<>();
  private boolean accepting;
  private long lastWaited;

  /**
   * Starts by refusing every call.
   *
   * @param serial runs an action in the protocol's serial order
   */
  public HostCalls(Scheduler scheduler, Consumer<Consumer<Out>> serial) {
    this.scheduler = scheduler;
    this.serial = serial;
  }

  /** A turn begins. */
  public void accept() {
    accepting = true;
    lastWaited = scheduler.nanoTime();
  }

  /**
   * Puts a call to its handler, on a thread of its own. A second call with a pending id is ignored.
   *
   * @param refusal the answer, from its reason, if the handler throws or cannot be waited for
   * @param reply takes the answer to the protocol
   */
  public <R> void open(
      String id,
      Consumer<HostCall<R>> handler,
      Function<String, R> refusal,
      BiConsumer<R, Out> reply) {
    if (pending.containsKey(id)) {
      return;
    }
    Pending<R> call = new Pending<>(id, refusal, reply);
    if (!accepting || pending.size() >= MAX_PENDING) {
      call.refuse("The request cannot be answered now");
      return;
    }
    pending.put(id, call);
    scheduler.execute(
        "host",
        () -> {
          try {
            handler.accept(call);
          } catch (Throwable e) {
            LOG.warn("A handler threw, so the call is refused", e);
            call.answer(refusal.apply("The host's handler failed"));
          }
        });
  }

  public void withdraw(String id) {
    Pending<?> call = pending.get(id);
    if (call != null && call.claim()) {
      scheduler.execute("host", () -> call.withdrawn.complete(null));
    }
  }

  /** The turn is ending: the handlers' calls are withdrawn, and the CLI gets its refusals. */
  public void close() {
    accepting = false;
    for (Pending<?> call : List.copyOf(pending.values())) {
      withdraw(call.id);
      call.refuse("The turn has ended");
    }
  }

  /** How long it is since the CLI last waited for an answer, or the turn began. */
  public long nanosSinceWaiting() {
    return pending.isEmpty() ? scheduler.nanoTime() - lastWaited : 0;
  }

  private final class Pending<R> implements HostCall<R> {
    private final String id;
    private final Function<String, R> refusal;
    private final BiConsumer<R, Out> reply;
    private final CompletableFuture<Void> withdrawn = new CompletableFuture<>();

    Pending(String id, Function<String, R> refusal, BiConsumer<R, Out> reply) {
      this.id = id;
      this.refusal = refusal;
      this.reply = reply;
    }

    boolean claim() {
      lastWaited = scheduler.nanoTime();
      return pending.remove(id, this);
    }

    void refuse(String reason) {
      serial.accept(out -> reply.accept(refusal.apply(reason), out));
    }

    @Override
    public void answer(R answer) {
      serial.accept(
          out -> {
            if (claim()) {
              reply.accept(answer, out);
            }
          });
    }

    @Override
    public CompletionStage<Void> withdrawn() {
      return withdrawn.minimalCompletionStage();
    }
  }
}
