package dev.agentcli.internal.event;

import dev.agentcli.Access;
import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Outcome;
import dev.agentcli.Session;
import dev.agentcli.ToolCall;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.io.Secrets;
import dev.agentcli.internal.io.Text;
import dev.agentcli.spi.Verdict;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What one turn has reported: it makes the events, pairs the tools, and gathers what the result
 * needs. Its callers are serialised by the process's lock.
 */
public final class TurnLog {
  private static final int MAX_OPEN_TOOLS = 10_000;
  private static final int MAX_ITEM_LENGTH = 4096;

  private record OpenTool(
      ToolCall.Kind kind, String name, Optional<String> parent, StringBuilder held) {
    OpenTool(ToolCall.Kind kind, String name, Optional<String> parent) {
      this(kind, name, parent, new StringBuilder());
    }
  }

  private final String engine;
  private final TurnRequest request;
  private final EventSink events;
  private final Secrets secrets;
  private final Consumer<Session> onSession;
  private final Map<String, OpenTool> openTools = new LinkedHashMap<>();
  private final BoundedList<String> warnings = new BoundedList<>(1000, new ArrayList<>());
  private final BoundedList<Denial> denials = new BoundedList<>(1000, new LinkedHashSet<>());
  private final BoundedList<String> changedFiles = new BoundedList<>(10_000, new LinkedHashSet<>());
  private final TextLog text;
  private final Gauges gauges = new Gauges();
  private final Caps caps;
  private final Listings listings;
  private volatile @Nullable Session session;
  private @Nullable String model;
  private Usage usage = Usage.UNKNOWN;
  private @Nullable Usage sessionUsage;
  private boolean answerInDoubt;
  private boolean toolSinceMessage;
  private long toolCalls;
  private Json raw = Json.MISSING;
  private boolean rawMasked;
  private long unchargedBytes;
  private long modelActivity;
  private boolean ranCommands;
  private boolean approved;
  private boolean gaveUnknown;
  private boolean gaveOther;

  public TurnLog(
      TurnRequest request, EventSink events, Secrets secrets, Consumer<Session> onSession) {
    engine = request.settings().engineId();
    this.secrets = secrets;
    this.request = request;
    this.events = events;
    text = new TextLog(this, secrets, request.isStreaming());
    caps = new Caps(this);
    listings = new Listings(this, secrets);
    this.onSession = onSession;
    model = request.model().orElse(null);
  }

  public TurnRequest request() {
    return request;
  }

  public EventSink events() {
    return events;
  }

  /** Names the source of the next events. The first of them carries its weight in the buffer. */
  public void handling(Json record, long bytes) {
    raw = record;
    rawMasked = false;
    unchargedBytes = bytes;
    gaveUnknown = false;
    gaveOther = false;
  }

  /** Whether the record being handled meant nothing to the protocol. */
  public boolean gaveOnlyUnknown() {
    return gaveUnknown && !gaveOther;
  }

  /** The record being handled. It is masked only if an event needs it. */
  public Json raw() {
    if (!rawMasked) {
      raw = secrets.mask(raw);
      rawMasked = true;
    }
    return raw;
  }

  public void emit(Event given) {
    Event event = secrets.isEmpty() ? given : new EventMask(secrets, raw()).apply(given);
    gaveUnknown |= event instanceof Event.Unknown;
    gaveOther |= !(event instanceof Event.Unknown);
    if (event instanceof Event.Warning warning) {
      warnings.add(Text.head(warning.message(), MAX_ITEM_LENGTH));
    } else if (event instanceof Event.FileChanged change) {
      changedFiles.add(Text.head(change.path(), MAX_ITEM_LENGTH));
    } else if (event instanceof Event.UsageUpdated update) {
      usage = update.usage();
      modelActivity++;
    } else if (event instanceof Event.Message message && message.parent().isEmpty()) {
      answerInDoubt = false;
      toolSinceMessage = false;
      text.remember(message.text());
    } else if (event instanceof Event.ToolStarted tool && !open(tool)) {
      return;
    } else if (event instanceof Event.ToolDecided tool) {
      approved |=
          tool.decider() == Event.ToolDecided.Decider.APPROVAL && !tool.decision().isDenied();
    } else if (event instanceof Event.ToolOutput output) {
      if (!openTools.containsKey(output.id()) || output.text().isEmpty()) {
        return;
      }
      unchargedBytes = Math.max(unchargedBytes, output.text().length());
    } else if (event instanceof Event.ToolFinished tool) {
      if (!openTools.containsKey(tool.id())) {
        emit(
            new Event.ToolStarted(
                ToolCall.of(tool.id(), tool.kind(), tool.name(), Json.MISSING),
                tool.parent(),
                raw()));
      }
      openTools.remove(tool.id());
    }
    events.add(event, unchargedBytes);
    unchargedBytes = 0;
  }

  private boolean open(Event.ToolStarted tool) {
    if (openTools.containsKey(tool.id())) {
      return false;
    }
    if (openTools.size() >= MAX_OPEN_TOOLS) {
      abandon(openTools.keySet().iterator().next());
    }
    toolCalls++;
    ranCommands |= tool.kind() == ToolCall.Kind.SHELL;
    toolSinceMessage |= tool.parent().isEmpty();
    openTools.put(tool.id(), new OpenTool(tool.kind(), tool.name(), tool.parent()));
    return true;
  }

  /** A piece of a CLI's own tool's output. An end that may begin a secret waits for the next. */
  public void toolOutput(String id, String piece) {
    OpenTool tool = openTools.get(id);
    if (tool != null) {
      String all = tool.held + piece;
      int safe = secrets.safeLength(all);
      Json record = tool.held.isEmpty() && safe == all.length() ? raw() : Json.MISSING;
      tool.held.replace(0, tool.held.length(), all.substring(safe));
      emit(new Event.ToolOutput(id, all.substring(0, safe), tool.parent, record));
    }
  }

  public void finishTool(
      String id,
      Event.ToolFinished.Status status,
      String output,
      OptionalInt exitCode,
      Optional<String> parent) {
    OpenTool tool =
        openTools.getOrDefault(id, new OpenTool(ToolCall.Kind.OTHER, "unknown", parent));
    if (!tool.held.isEmpty() && status != Event.ToolFinished.Status.UNFINISHED) {
      emit(new Event.ToolOutput(id, tool.held.toString(), tool.parent, Json.MISSING));
    }
    emit(
        new Event.ToolFinished(
            id, tool.kind, tool.name, status, output, exitCode, tool.parent, raw()));
  }

  private void abandon(String id) {
    finishTool(id, Event.ToolFinished.Status.UNFINISHED, "", OptionalInt.empty(), Optional.empty());
  }

  public TextLog text() {
    return text;
  }

  public Caps caps() {
    return caps;
  }

  public Listings listings() {
    return listings;
  }

  Usage usage() {
    return usage;
  }

  long toolCalls() {
    return toolCalls;
  }

  Gauges gauges() {
    return gauges;
  }

  /** Whether a command may have outlived the turn, for all that the CLI has said. */
  public boolean mayHaveLeftCommands() {
    Access access = request.access();
    boolean unconfined = !access.isConfined() || approved;
    return ranCommands && !request.hasShell() && (unconfined || !openTools.isEmpty());
  }

  public boolean ranCommands() {
    return ranCommands;
  }

  /** Grows whenever the model says anything, be it a delta. */
  public long modelActivity() {
    return modelActivity + modelOutputs() + text.deltas();
  }

  /** How many messages and tool calls there were. */
  public long modelOutputs() {
    return toolCalls + text.count();
  }

  public List<String> warnings() {
    return warnings.items();
  }

  public void warn(String message) {
    emit(new Event.Warning(message, raw()));
  }

  /** Takes the CLI's session id, and returns false if it shows that a resume started afresh. */
  public boolean session(String id) {
    if (request.resumed().filter(asked -> !asked.id().equals(id)).isPresent()) {
      return false;
    }
    if (session == null && !request.isEphemeral()) {
      // The totals lack this turn until it ends.
      Session started =
          new Session(engine, id, Optional.of(request.directory()), earlierUsage().asPartial());
      session = started;
      onSession.accept(started);
      emit(new Event.SessionStarted(started, raw()));
    }
    return true;
  }

  public Optional<Session> session() {
    return Optional.ofNullable(session);
  }

  public void model(String id) {
    model = id;
  }

  public void sessionUsage(Usage totals) {
    sessionUsage = totals;
  }

  public void denied(Denial denial) {
    denials.add(
        new Denial(
            Text.head(denial.tool(), MAX_ITEM_LENGTH),
            Text.head(secrets.mask(denial.detail()), MAX_ITEM_LENGTH)));
  }

  public void doubtAnswer() {
    answerInDoubt = true;
  }

  /** Whether a record that could have been the answer was lost, and no message has followed. */
  public boolean isAnswerInDoubt() {
    return answerInDoubt;
  }

  private Usage earlierUsage() {
    return request
        .session()
        .map(Session::usage)
        .map(TurnLog::partialIfUnknown)
        .orElse(Usage.UNKNOWN);
  }

  private static Usage partialIfUnknown(Usage usage) {
    return usage.hasFigures() ? usage : usage.asPartial();
  }

  /** Finishes the open tools, and starts the result with all that was reported. */
  public TurnResult.Builder close(Verdict verdict) {
    handling(Json.MISSING, 0);
    text.close();
    if (toolSinceMessage
        && request.callsModel()
        && verdict instanceof Verdict.Completed completed
        && !completed.text().isEmpty()
        && completed.text().equals(text.lastMessage())) {
      warn("The model said nothing after its last tool call, so the answer is what it said before");
    }
    List.copyOf(openTools.keySet()).forEach(this::abandon);

    List<String> allWarnings = new ArrayList<>(warnings.items());
    warnings.omission("warnings").ifPresent(allWarnings::add);
    denials.omission("denials").ifPresent(allWarnings::add);
    changedFiles.omission("changed files").ifPresent(allWarnings::add);
    boolean cut = verdict instanceof Verdict.Cancelled || verdict instanceof Verdict.TimedOut;
    Usage turnUsage = cut && usage.hasFigures() ? usage.asPartial() : usage;
    TurnResult.Builder result =
        start(verdict)
            .usage(turnUsage)
            .denials(denials.items())
            .changedFiles(changedFiles.items())
            .warnings(allWarnings);
    gauges.addTo(result);
    if (model != null) {
      result.model(model);
    }
    boolean sessionGone =
        verdict instanceof Verdict.Failed failed
            && failed.failure().kind() == Failure.Kind.SESSION_NOT_FOUND;
    if (session != null && !sessionGone) {
      Usage totals =
          sessionUsage != null ? sessionUsage : earlierUsage().plus(partialIfUnknown(turnUsage));
      result.session(new Session(engine, session.id(), session.directory(), totals));
    } else if (!sessionGone) {
      request.resumed().ifPresent(result::session);
    }
    return result;
  }

  private TurnResult.Builder start(Verdict verdict) {
    if (verdict instanceof Verdict.Completed completed) {
      return TurnResult.builder(Outcome.COMPLETED).text(completed.text());
    }
    TurnResult.Builder result = TurnResult.builder(Outcome.CANCELLED);
    if (verdict instanceof Verdict.Failed failed) {
      result = TurnResult.builder(Outcome.FAILED).failure(failed.failure());
    } else if (verdict instanceof Verdict.TimedOut timedOut) {
      result = TurnResult.builder(Outcome.TIMED_OUT).deadline(timedOut.deadline());
    }
    return result.text(text.partial());
  }
}
