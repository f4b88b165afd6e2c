package dev.agentcli.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.agentcli.AgentException;
import dev.agentcli.BusyException;
import dev.agentcli.Cleanup;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.TypedTurn;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.event.TurnLog;
import dev.agentcli.internal.machine.AgentProbes;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Verdict;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The turns of one session under one lease. */
public final class OpenConversation implements Conversation {
  private final AgentState agent;
  private final Settings settings;
  private final List<Path> directories;
  private final Lease lease;
  private final CompletableFuture<Cleanup> cleanup = new CompletableFuture<>();

  /** Completes with the reason to stop opening, if the conversation is closed meanwhile. */
  private final CompletableFuture<Verdict> stopOpening = new CompletableFuture<>();

  private final CompletableFuture<Void> opened = new CompletableFuture<>();

  // Guarded by this.
  private @Nullable Session session;
  private @Nullable RunningTurn running;

  /** Whether the session is known to have a transcript. One that was cut short at once may not. */
  private boolean established;

  private boolean closed;

  private final Scheduler.Timer reserved;

  private OpenConversation(AgentState agent, TurnRequest ahead, @Nullable Session session) {
    this.agent = agent;
    this.session = session;
    established = session != null;
    // By their real paths, so that a link which is moved later cannot lead a turn out of the hold.
    settings = agent.settings().copy();
    settings.directory = ahead.directory();
    settings.extraDirectories = ahead.extraDirectories();
    directories = ahead.roots();
    lease = new Lease(agent, ahead);
    ahead.serveFrom(lease::resources);
    reserved = settings.scheduler.reserve();
  }

  public static Conversation open(AgentState agent, @Nullable Session session) {
    TurnRequest ahead = TurnRequest.aheadOfConversation(agent.settings(), session);
    OpenConversation conversation = new OpenConversation(agent, ahead, session);
    boolean ready = false;
    try {
      agent.settings().group.add(conversation);
      conversation.warmUp(ahead);
      ready = true;
      return conversation;
    } catch (AgentException e) {
      throw conversation.lease.secrets.mask(e);
    } finally {
      conversation.opened.complete(null);
      if (!ready) {
        conversation.close();
      }
    }
  }

  private void warmUp(TurnRequest request) {
    AgentProbes probes = lease.probes(stopOpening);
    lease.acquire(request, probes);
    Installation installation =
        agent.installations().installation(settings, request.needs(), probes);
    // A plan that fails is left to the first turn, which can report it.
    if (settings.engine.plan(request, installation, probes) instanceof Launch.Start plan
        && plan.protocol().accepts(request, probes)) {
      lease.launch(plan, installation, request, null, probes);
    }
  }

  private synchronized TurnRequest request(Prompt prompt, @Nullable Class<?> answer) {
    if (prompt.session().isPresent()) {
      throw new RequestRefusedException(
          "A conversation has its own session. To go on in another, use agent.open(session)");
    }
    TurnRequest request =
        new TurnRequest(
            settings, session == null ? prompt : prompt.resuming(session), answer, true);
    if (!request.roots().equals(directories)) {
      throw new RequestRefusedException(
          "A directory of the conversation has been replaced by a link. Open another with its session");
    }
    return request;
  }

  @Override
  public Turn start(Prompt prompt) {
    return begin(shared -> new RunningTurn(agent, request(prompt, null), null, shared));
  }

  @Override
  public Turn start(Prompt prompt, Consumer<? super Event> listener) {
    requireNonNull(listener, "listener");
    return begin(shared -> new RunningTurn(agent, request(prompt, null), listener, shared));
  }

  @Override
  public <T> TypedTurn<T> start(Prompt prompt, Class<T> answer) {
    return begin(shared -> new RunningTurn.Typed<>(agent, request(prompt, answer), shared));
  }

  private <R extends RunningTurn> R begin(Function<RunningTurn.Shared, R> factory) {
    R turn;
    synchronized (this) {
      if (closed) {
        throw new RequestRefusedException(
            "The conversation is closed. Open another with its session");
      } else if (running != null) {
        throw new BusyException(
            "The conversation's previous turn is still running. Wait for its result, or cancel it");
      }
      turn = factory.apply(new RunningTurn.Shared(lease, this::turnEnded));
      running = turn;
    }
    try {
      return RunningTurn.begin(turn);
    } catch (Throwable e) {
      synchronized (this) {
        running = null;
      }
      throw e;
    }
  }

  private synchronized void turnEnded(TurnResult result, TurnLog log) {
    running = null;
    established |= result.isCompleted() || log.modelOutputs() > 0;
    // A session with any history is kept even if it is gone, so that no turn silently starts
    // afresh.
    if (result.session().isPresent() || !established) {
      session = result.session().orElse(null);
    }
  }

  @Override
  public synchronized Optional<Session> session() {
    return Optional.ofNullable(session)
        .or(() -> Optional.ofNullable(running).flatMap(Turn::session));
  }

  @Override
  public Cleanup cleanup() {
    return cleanup.getNow(Cleanup.deferred());
  }

  @Override
  public void close() {
    RunningTurn turn;
    synchronized (this) {
      closed = true;
      turn = running;
    }
    stopOpening.complete(new Verdict.Cancelled());
    opened.join();
    if (turn != null) {
      turn.close();
    }
    cleanup.complete(lease.release());
    reserved.cancel();
    agent.settings().group.remove(this);
  }
}
