package dev.agentcli.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.agentcli.Access;
import dev.agentcli.AgentException;
import dev.agentcli.BusyException;
import dev.agentcli.Capability;
import dev.agentcli.Cleanup;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.SlashCommand;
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
import dev.agentcli.spi.Request.Task;
import dev.agentcli.spi.Verdict;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The turns of one session under one lease. */
public final class OpenConversation implements Conversation {
  private final AgentState agent;
  private final List<Path> directories;
  private final Lease lease;
  private final CompletableFuture<Cleanup> cleanup = new CompletableFuture<>();

  /** Completes with the reason to stop opening, if the conversation is closed meanwhile. */
  private final CompletableFuture<Verdict> stopOpening = new CompletableFuture<>();

  private final CompletableFuture<Void> opened = new CompletableFuture<>();

  // Guarded by this.
  private Settings settings;
  private Access access;
  private final List<String> unsaid = new ArrayList<>();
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
    settings = ahead.settings().copy();
    settings.directory = ahead.directory();
    settings.extraDirectories = ahead.extraDirectories();
    access = settings.access;
    directories = ahead.roots();
    lease = new Lease(agent, ahead);
    ahead.serveFrom(lease::resources);
    reserved = settings.scheduler.reserve();
  }

  public static Conversation open(AgentState agent, @Nullable Session session) {
    TurnRequest ahead = TurnRequest.of(Task.PROMPT, agent.settings(), session, true);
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
    request.settings().read("open", () -> startAhead(request, probes));
  }

  private void startAhead(TurnRequest request, AgentProbes probes) {
    Installation installation =
        agent.installations().installation(request.settings(), request.needs(), probes);
    // A plan that fails is left to the first turn, which can report it.
    if (request.settings().engine.plan(request, installation, probes) instanceof Launch.Start plan
        && plan.protocol().accepts(request, probes)) {
      lease.launch(plan, installation, request, null, probes);
    }
  }

  private synchronized TurnRequest request(Prompt prompt, @Nullable Class<?> answer) {
    if (prompt.session().isPresent()) {
      throw new RequestRefusedException(
          "A conversation has its own session. To go on in another, use agent.open(session)");
    }
    Prompt placed = session == null ? prompt : prompt.resuming(session);
    return inPlace(new TurnRequest(settings.at(access), placed, answer, true));
  }

  private synchronized TurnRequest request(Task task) {
    return inPlace(TurnRequest.of(task, settings.at(access), session, true));
  }

  private TurnRequest inPlace(TurnRequest request) {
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
    return begin(shared -> new RunningTurn.Typed<>(agent, request(prompt, answer), null, shared));
  }

  @Override
  public <T> TypedTurn<T> start(Prompt prompt, Class<T> answer, Consumer<? super Event> listener) {
    requireNonNull(listener, "listener");
    return begin(
        shared -> new RunningTurn.Typed<>(agent, request(prompt, answer), listener, shared));
  }

  @Override
  public TurnResult compact() {
    if (session().isEmpty()) {
      throw new RequestRefusedException(
          "The conversation has had no turn, so there is nothing to compact");
    }
    return begin(shared -> new RunningTurn(agent, request(Task.COMPACT), event -> {}, shared))
        .result();
  }

  @Override
  public List<SlashCommand> commands() {
    RunningTurn turn =
        begin(shared -> new RunningTurn(agent, request(Task.LIST_COMMANDS), event -> {}, shared));
    Queries.requireCompleted(turn.result());
    return List.copyOf(turn.log().listings().commands());
  }

  @Override
  public void model(String model) {
    change(Capability.MODEL, next -> next.model = Settings.line("model", model));
  }

  @Override
  public void effort(String effort) {
    change(Capability.EFFORT, next -> next.effort = Settings.line("effort", effort));
  }

  @Override
  public void access(Access level) {
    change(
        Capability.of(level),
        next -> {
          access = next.at(level).access;
        });
  }

  /** Changes a copy, since a running turn has the settings that it began with. */
  private void change(Capability needed, Consumer<Settings> change) {
    agent.installations().installation(agent.settings(), Set.of(needed), lease.probes(stopOpening));
    synchronized (this) {
      Settings next = settings.copy();
      change.accept(next);
      settings = next;
    }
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
      unsaid.forEach(turn.log()::warn);
      unsaid.clear();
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
    if (!log.request().callsModel()) {
      // Nobody sees this result, and it has begun no session.
      unsaid.addAll(result.warnings());
      return;
    }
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
