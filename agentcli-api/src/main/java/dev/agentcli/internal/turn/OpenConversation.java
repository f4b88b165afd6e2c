package dev.agentcli.internal.turn;

import static java.util.Objects.requireNonNull;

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
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.event.TurnLog;
import dev.agentcli.internal.machine.AgentProbes;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Verdict;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The turns of one session on one seat. */
public final class OpenConversation implements Conversation {
  private final AgentState agent;
  private final Lease seat;
  private final RunningTurn.Place place;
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

  private OpenConversation(AgentState agent, @Nullable Session session) {
    this.agent = agent;
    this.session = session;
    established = session != null;
    seat = new Lease(agent);
    place = new RunningTurn.Place(seat, this::turnEnded);
  }

  public static Conversation open(AgentState agent, @Nullable Session session) {
    OpenConversation conversation = new OpenConversation(agent, session);
    agent.settings().group.add(conversation);
    try {
      conversation.warmUp();
    } catch (RuntimeException | Error e) {
      conversation.opened.complete(null);
      conversation.close();
      throw e;
    }
    conversation.opened.complete(null);
    return conversation;
  }

  private void warmUp() {
    Settings settings = agent.settings();
    TurnRequest request =
        new TurnRequest(settings, inSession(Prompt.of("none")), null, true).withoutPrompt();
    AgentProbes probes = agent.inspector().probes(settings, stopOpening);
    seat.hold.acquire(request.writableDirectories(), request.resumed(), settings.busyWait, probes);
    Installation installation = agent.inspector().installation(settings, request.needs(), probes);
    // A plan that fails is left to the first turn, which can report it.
    if (settings.engine.plan(request, installation, probes) instanceof Launch.Start plan
        && plan.protocol().accepts(request, probes)) {
      seat.launch(plan, installation, request, probes).start(null);
    }
    seat.add(probes.weakest(Cleanup.confirmed()));
  }

  private synchronized Prompt inSession(Prompt prompt) {
    if (prompt.session().isPresent()) {
      throw new RequestRefusedException(
          "A conversation has its own session. To go on in another, use agent.open(session)");
    }
    return session == null ? prompt : prompt.resuming(session);
  }

  @Override
  public Turn start(Prompt prompt) {
    return begin(() -> new RunningTurn(agent, inSession(prompt), null, null, place));
  }

  @Override
  public Turn start(Prompt prompt, Consumer<? super Event> listener) {
    return begin(
        () ->
            new RunningTurn(
                agent, inSession(prompt), null, requireNonNull(listener, "listener"), place));
  }

  @Override
  public <T> TypedTurn<T> start(Prompt prompt, Class<T> answer) {
    return begin(() -> new RunningTurn.Typed<>(agent, inSession(prompt), answer, place));
  }

  private <R extends RunningTurn> R begin(Supplier<R> factory) {
    R turn;
    synchronized (this) {
      if (closed) {
        throw new RequestRefusedException(
            "The conversation is closed. Open another with its session");
      } else if (running != null) {
        throw new BusyException(
            "The conversation's previous turn is still running. Wait for its result, or cancel it");
      }
      turn = factory.get();
      running = turn;
    }
    try {
      return RunningTurn.begin(turn);
    } catch (RuntimeException | Error e) {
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
    seat.stopProcess();
    cleanup.complete(seat.leave());
    agent.settings().group.remove(this);
  }
}
