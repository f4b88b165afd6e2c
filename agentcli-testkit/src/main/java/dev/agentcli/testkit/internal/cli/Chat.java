package dev.agentcli.testkit.internal.cli;

import dev.agentcli.Json;
import dev.agentcli.Quota;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** One process's steering, questions, compactions, gauges and history, in no CLI's terms. */
public final class Chat {
  private static final long POLL_MILLIS = 20;
  private static final long USUAL_LIMIT = 200_000;

  /** In tokens, for this turn. */
  public long contextLimit = USUAL_LIMIT;

  private final FakeCli cli;
  private final Queue<Json> steering = new ArrayDeque<>();
  private CompletableFuture<Void> arrival = new CompletableFuture<>();
  private Optional<String> unsavedPrompt = Optional.empty();
  private boolean running;

  Chat(FakeCli cli) {
    this.cli = cli;
  }

  /** A script is about to answer this prompt. */
  public void turnStarts(String prompt) {
    running = true;
    unsavedPrompt = Optional.of(prompt);
  }

  /** A turn that fails before it begins leaves nothing in the history. */
  void savePrompt() {
    Optional<String> prompt = unsavedPrompt;
    unsavedPrompt = Optional.empty();
    prompt.ifPresent(text -> remember(Sessions.Entry.Kind.USER, text));
  }

  void turnEnded() {
    running = false;
    steering.clear();
    contextLimit = USUAL_LIMIT;
  }

  /** Keeps a message of the host's for the model's next step, if it steers the turn. */
  boolean offer(Json message) {
    boolean steers = running && cli.chatWire().isSteering(message);
    if (steers) {
      steering.add(message);
      arrival.complete(null);
    }
    return steers;
  }

  public void awaitSteering() throws InterruptedException {
    cli.endMessage();
    for (fetchSteering(); steering.isEmpty(); fetchSteering()) {
      arrival =
          new CompletableFuture<Void>().completeOnTimeout(null, POLL_MILLIS, TimeUnit.MILLISECONDS);
      cli.pause(arrival);
    }
  }

  void fetchSteering() {
    steering.addAll(cli.chatWire().fetchSteering());
  }

  void takeSteering() {
    while (!steering.isEmpty()) {
      String text = cli.chatWire().takeSteering(steering.remove());
      cli.state.steering.add(text);
      remember(Sessions.Entry.Kind.USER, text);
    }
  }

  public void asks(String question, List<String> choices) throws InterruptedException {
    cli.startStep();
    cli.chatWire().ask(question, choices).ifPresent(cli.state.answers::add);
  }

  public void compacts() {
    cli.endMessage();
    cli.chatWire().compacted();
    remember(Sessions.Entry.Kind.COMPACTION, "");
  }

  public void reportsQuota(List<Quota> windows) {
    cli.begin();
    cli.chatWire().quota(windows);
  }

  public void remember(Sessions.Entry.Kind kind, String text) {
    if (!cli.nextCall.ephemeral) {
      Sessions.Entry entry = new Sessions.Entry(UUID.randomUUID().toString(), kind, text);
      cli.chatWire().remembered(cli.sessions.append(cli.session, entry));
    }
  }
}
