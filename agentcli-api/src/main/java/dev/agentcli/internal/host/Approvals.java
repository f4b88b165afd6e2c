package dev.agentcli.internal.host;

import dev.agentcli.Approval;
import dev.agentcli.ToolCall;
import dev.agentcli.internal.concurrent.Threads;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.io.Text;
import dev.agentcli.internal.turn.AgentState;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One turn's requests for approval. Each is answered exactly once, or withdrawn. */
public final class Approvals {
  /** Takes an answer to the protocol. */
  public interface Reply {
    void send(String id, ToolCall call, boolean allowed, String reason, boolean abort);
  }

  private static final Logger LOG = LoggerFactory.getLogger(Approvals.class);
  private static final int MAX_PENDING = 100;

  private final AgentState agent;
  private final TurnRequest request;
  private final Supplier<String> session;
  private final Reply reply;
  private final Map<String, Pending> pending = new ConcurrentHashMap<>();
  private volatile long lastWaited = System.nanoTime();
  private volatile boolean closed;

  public Approvals(AgentState agent, TurnRequest request, Supplier<String> session, Reply reply) {
    this.agent = agent;
    this.request = request;
    this.session = session;
    this.reply = reply;
  }

  /** Decides on a thread of its own, since the protocol is in a call and the handler may block. */
  public void ask(String id, ToolCall call, String diff, String reason) {
    Pending asked = new Pending(id, call, diff, reason);
    if (pending.putIfAbsent(id, asked) != null) {
      return;
    }
    Consumer<? super Approval> handler = agent.settings().approvals;
    boolean canAsk = !closed && request.hasPrompt() && pending.size() <= MAX_PENDING;
    Threads.start(
        "approval",
        () -> {
          try {
            if (!canAsk) {
              asked.deny("The request cannot be answered now");
            } else if (isNamedCommand(call) || agent.grants().covers(session.get(), call)) {
              asked.allow();
            } else if (handler == null) {
              asked.deny(
                  "This is not allowed here. The allowed commands are "
                      + request.allowedCommands());
            } else {
              handler.accept(asked);
            }
          } catch (RuntimeException | Error e) {
            LOG.warn("The approval handler threw, so the call is denied", e);
            asked.deny("The approval handler failed");
          }
        });
  }

  private boolean isNamedCommand(ToolCall call) {
    return call.kind() == ToolCall.Kind.SHELL
        && call.command()
            .filter(line -> NamedCommands.allows(request.allowedCommands(), line))
            .isPresent()
        && call.paths().stream().allMatch(request::contains);
  }

  public void withdraw(String id) {
    Pending asked = pending.get(id);
    if (asked != null && asked.claim()) {
      Threads.start("approval", () -> asked.withdrawn.complete(null));
    }
  }

  /** The turn is ending: the handler's requests are withdrawn, and the CLI gets its denials. */
  public void close() {
    closed = true;
    for (Pending asked : pending.values()) {
      if (asked.claim()) {
        reply.send(asked.id, asked.call, false, "The turn has ended", false);
        Threads.start("approval", () -> asked.withdrawn.complete(null));
      }
    }
  }

  /** How long it is since the CLI last waited for an answer. */
  public long nanosSinceWaiting() {
    return pending.isEmpty() ? System.nanoTime() - lastWaited : 0;
  }

  private final class Pending implements Approval {
    private final String id;
    private final ToolCall call;
    private final String diff;
    private final String reason;
    private final CompletableFuture<Void> withdrawn = new CompletableFuture<>();

    Pending(String id, ToolCall call, String diff, String reason) {
      this.id = id;
      this.call = call;
      this.diff = diff;
      this.reason = reason;
    }

    /** True for the one caller who settles this request. */
    boolean claim() {
      lastWaited = System.nanoTime();
      return pending.remove(id, this);
    }

    @Override
    public ToolCall call() {
      return call;
    }

    @Override
    public Optional<String> diff() {
      return Optional.of(diff).filter(text -> !text.isEmpty());
    }

    @Override
    public Optional<String> reason() {
      return Optional.of(reason).filter(text -> !text.isEmpty());
    }

    @Override
    public CompletionStage<Void> withdrawn() {
      return withdrawn.minimalCompletionStage();
    }

    @Override
    public void allow() {
      if (claim()) {
        reply.send(id, call, true, "", false);
      }
    }

    @Override
    public void allowForSession() {
      if (claim()) {
        agent.grants().add(session.get(), call);
        reply.send(id, call, true, "", false);
      }
    }

    @Override
    public void deny(String why) {
      String text = why.isBlank() ? "Denied" : Text.wellFormed(why);
      if (claim()) {
        reply.send(id, call, false, text, false);
      }
    }

    @Override
    public void abort() {
      if (claim()) {
        reply.send(id, call, false, "The turn was aborted", true);
      }
    }

    @Override
    public String toString() {
      return "Approval[" + call.kind() + " " + call.name() + "]";
    }
  }
}
