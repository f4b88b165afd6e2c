package dev.agentcli;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How a turn ended, and what it produced. Immutable. */
public sealed class TurnResult permits TypedResult {
  /** Which limit ended a turn that timed out. */
  public enum Deadline {
    /** The limit on the whole turn. */
    TURN,
    /** The limit on silence. */
    IDLE,
    /** A limit of the CLI's own. */
    ENGINE
  }

  private final Outcome outcome;
  private final String text;
  private final @Nullable Json json;
  private final @Nullable Failure failure;
  private final @Nullable Deadline deadline;
  private final @Nullable Session session;
  private final Cleanup cleanup;
  private final Usage usage;
  private final @Nullable ContextUse context;
  private final List<Quota> quota;
  private final List<Denial> denials;
  private final List<String> changedFiles;
  private final @Nullable Changes changes;
  private final List<String> warnings;
  private final Duration duration;
  private final @Nullable String model;
  private final ExitStatus exitStatus;
  private final String cliVersion;
  private final String protocol;

  TurnResult(Builder builder) {
    json = builder.json;
    outcome = builder.outcome;
    text = builder.text;
    failure = builder.failure;
    deadline = builder.deadline;
    session = builder.session;
    cleanup = builder.cleanup;
    usage = builder.usage;
    context = builder.context;
    quota = builder.quota;
    denials = builder.denials;
    changedFiles = builder.changedFiles;
    changes = builder.changes;
    warnings = builder.warnings;
    duration = builder.duration;
    model = builder.model;
    exitStatus = builder.exitStatus;
    cliVersion = builder.cliVersion;
    protocol = builder.protocol;
  }

  /** Starts a result by hand, for a test of code that takes one. */
  public static Builder builder(Outcome outcome) {
    return new Builder(outcome);
  }

  public Outcome outcome() {
    return outcome;
  }

  public boolean isCompleted() {
    return outcome == Outcome.COMPLETED;
  }

  /**
   * The model's whole final message, as Markdown. It is empty if the model finished without one.
   *
   * @throws IllegalStateException unless the turn completed; the message says what happened
   */
  public String text() {
    requireCompleted();
    return text;
  }

  void requireCompleted() {
    if (!isCompleted()) {
      throw new IllegalStateException("The turn has no answer: " + ending());
    }
  }

  /** The validated answer of a completed turn whose prompt had a schema. */
  public Optional<Json> json() {
    return Optional.ofNullable(json);
  }

  /**
   * The answer if the turn completed, the rejected one after {@code INVALID_OUTPUT}, and otherwise
   * the last of what the model had said.
   */
  public String partialText() {
    return text;
  }

  /** Present exactly when the outcome is {@code FAILED}. */
  public Optional<Failure> failure() {
    return Optional.ofNullable(failure);
  }

  /** Present exactly when the outcome is {@code TIMED_OUT}. */
  public Optional<Deadline> deadline() {
    return Optional.ofNullable(deadline);
  }

  /** The session to resume, after any outcome. Absent if there is none. */
  public Optional<Session> session() {
    return Optional.ofNullable(session);
  }

  /** How sure it is that the turn left no process behind. */
  public Cleanup cleanup() {
    return cleanup;
  }

  /** This turn's tokens and cost, not the session's. */
  public Usage usage() {
    return usage;
  }

  /** How full the context was at the turn's end, if the CLI said. */
  public Optional<ContextUse> context() {
    return Optional.ofNullable(context);
  }

  /** The subscription's windows, as far as the CLI reported them in this turn. */
  public List<Quota> quota() {
    return quota;
  }

  /** The denials that the CLI reported. A turn can complete in spite of them. */
  public List<Denial> denials() {
    return denials;
  }

  /** The paths that the CLI reported as changed, each once. Shell commands' changes are not. */
  public List<String> changedFiles() {
    return changedFiles;
  }

  /**
   * All that changed on disk, after any outcome, if the agent tracks changes. Should they not be
   * found, a warning says why.
   */
  public Optional<Changes> changes() {
    return Optional.ofNullable(changes);
  }

  /** The messages of the turn's {@link Event.Warning} events. */
  public List<String> warnings() {
    return warnings;
  }

  /** From the call that started the turn to the end of its clean-up. */
  public Duration duration() {
    return duration;
  }

  /** The model that the CLI named, or else the one that was asked for. */
  public Optional<String> model() {
    return Optional.ofNullable(model);
  }

  /** How the CLI ended. This does not decide the outcome. */
  public ExitStatus exitStatus() {
    return exitStatus;
  }

  /** The CLI's version, or "" if the turn ended before it was known. */
  public String cliVersion() {
    return cliVersion;
  }

  /** The name of the wire protocol, or "" if the CLI was not started. */
  public String protocol() {
    return protocol;
  }

  /** The portable form, an object whose {@code type} is "result". */
  public Json toJson() {
    return JsonForm.of(this);
  }

  private String ending() {
    Object cause = failure != null ? failure : deadline;
    return cause == null ? outcome.name() : outcome + " (" + cause + ")";
  }

  @Override
  public String toString() {
    return "TurnResult[" + ending() + ", cleanup " + cleanup + "]";
  }

  /** Collects the parts of a result. Each setter matches the accessor of the same name. */
  public static final class Builder {
    private final Outcome outcome;
    private String text = "";
    private @Nullable Json json;
    private @Nullable Failure failure;
    private @Nullable Deadline deadline;
    private @Nullable Session session;
    private Cleanup cleanup = Cleanup.confirmed();
    private Usage usage = Usage.UNKNOWN;
    private @Nullable ContextUse context;
    private List<Quota> quota = List.of();
    private List<Denial> denials = List.of();
    private List<String> changedFiles = List.of();
    private @Nullable Changes changes;
    private List<String> warnings = List.of();
    private Duration duration = Duration.ZERO;
    private @Nullable String model;
    private ExitStatus exitStatus = ExitStatus.unknown();
    private String cliVersion = "";
    private String protocol = "";

    private Builder(Outcome outcome) {
      this.outcome = outcome;
    }

    /** The answer, or the partial text of a turn that did not complete. */
    public Builder text(String text) {
      this.text = text;
      return this;
    }

    public Builder json(Json json) {
      this.json = json;
      return this;
    }

    public Builder failure(Failure failure) {
      this.failure = failure;
      return this;
    }

    public Builder deadline(Deadline deadline) {
      this.deadline = deadline;
      return this;
    }

    public Builder session(Session session) {
      this.session = session;
      return this;
    }

    public Builder cleanup(Cleanup cleanup) {
      this.cleanup = cleanup;
      return this;
    }

    public Builder usage(Usage usage) {
      this.usage = usage;
      return this;
    }

    public Builder context(ContextUse context) {
      this.context = context;
      return this;
    }

    public Builder quota(List<Quota> quota) {
      this.quota = List.copyOf(quota);
      return this;
    }

    public Builder denials(List<Denial> denials) {
      this.denials = List.copyOf(denials);
      return this;
    }

    public Builder changedFiles(List<String> changedFiles) {
      this.changedFiles = List.copyOf(changedFiles);
      return this;
    }

    public Builder changes(Changes changes) {
      this.changes = changes;
      return this;
    }

    public Builder warnings(List<String> warnings) {
      this.warnings = List.copyOf(warnings);
      return this;
    }

    public Builder duration(Duration duration) {
      this.duration = duration;
      return this;
    }

    public Builder model(String model) {
      this.model = model;
      return this;
    }

    public Builder exitStatus(ExitStatus exitStatus) {
      this.exitStatus = exitStatus;
      return this;
    }

    public Builder cliVersion(String cliVersion) {
      this.cliVersion = cliVersion;
      return this;
    }

    public Builder protocol(String protocol) {
      this.protocol = protocol;
      return this;
    }

    /**
     * Makes the result.
     *
     * @throws IllegalStateException if the failure or the deadline does not match the outcome
     */
    public TurnResult build() {
      check();
      return new TurnResult(this);
    }

    /** As {@link #build()}, with a typed answer. Its value counts only if the turn completed. */
    public <T> TypedResult<T> build(@Nullable T value) {
      check();
      return new TypedResult<>(this, value);
    }

    private void check() {
      if ((outcome == Outcome.FAILED) != (failure != null)
          || (outcome == Outcome.TIMED_OUT) != (deadline != null)) {
        throw new IllegalStateException(
            "FAILED needs a failure, TIMED_OUT needs a deadline, and no other outcome has either");
      }
    }
  }
}
