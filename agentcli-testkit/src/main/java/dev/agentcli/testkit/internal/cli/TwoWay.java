package dev.agentcli.testkit.internal.cli;

import dev.agentcli.Json;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.Decision;
import dev.agentcli.testkit.internal.Exit;
import dev.agentcli.testkit.internal.TurnOver;
import dev.agentcli.testkit.internal.record.Transcript;
import dev.agentcli.testkit.internal.relay.Connection;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * A CLI that takes many turns, asks for approval and can be interrupted. One thread plays it, and
 * listens to the host only where it waits, so a script's steps never race with an interrupt.
 */
public abstract class TwoWay extends FakeCli {
  /** What a line of the dialogue is, whatever the protocol. */
  public enum Role {
    PROMPT,
    INTERRUPT,
    /** The CLI's request for approval. */
    QUESTION,
    /** Its call of the host's hook or tool. */
    CALL,
    /** Either side's answer to a request. */
    ANSWER,
    OTHER
  }

  /** Whether this turn is to end as interrupted. */
  protected boolean interrupted;

  private final Queue<Json> prompts = new ArrayDeque<>();
  private final Map<Json, CompletableFuture<Json>> questions = new HashMap<>();
  private final Map<Transcript, Integer> replayed = new HashMap<>();
  private boolean inputEnded;

  protected TwoWay(Connection process, FakeState state) {
    super(process, state);
  }

  protected abstract Role role(Json message);

  /** The id of the request that this message is, or answers. */
  protected abstract Json requestId(Json message);

  /** Whether this record is the last of the turn that this prompt started. */
  protected abstract boolean ends(Json prompt, Json record);

  /** Takes a line that is neither a prompt nor an answer. It is missing if it was no JSON. */
  protected abstract void handle(Json message);

  /** The prompt's text, with the rest noted in the call; or empty if it was refused. */
  protected abstract Optional<String> accept(Json prompt) throws InterruptedException;

  /** The request for approval of the tool that has just started. */
  protected abstract Json question(Action action);

  /** The reason if this answer denies, or else empty. It may interrupt the turn. */
  protected abstract Optional<String> denial(Json answer);

  /** Tells the host that a question needs no answer any more. */
  protected void settled(Json id, boolean answered) {}

  /** Whether the CLI answers this prompt by itself, so that it takes no script. */
  protected boolean isCommand(Json prompt) {
    return false;
  }

  /** This turn of the recording is about to be played. */
  protected void replayStarts(Transcript recorded, List<Transcript.Entry> turn) {}

  /** The host has answered a recorded call. */
  protected void replayedCall(Json call, Json answer) {}

  /** The recorded CLI added this text to a private file. */
  protected void replayedFile(String text) {}

  /** Prints the end of an interrupted turn, and gives the exit code. */
  protected abstract int aborted();

  /** Whether the host has been told on stderr that no turn should run. */
  protected boolean awaitsEnd() {
    return false;
  }

  /** Whether a turn runs on when stdin is closed. */
  protected boolean outlivesInput() {
    return false;
  }

  /** Whether a denial ends the prompt, so that the host sends another within the same turn. */
  protected boolean stopsAtDenial() {
    return false;
  }

  /** A recorded answer to the recorded prompt, as the answer to the one that is running. */
  protected Json toPrompt(Json answer) {
    return answer;
  }

  @Override
  public Call next(int status) throws InterruptedException {
    rewind();
    return awaitPrompt(status);
  }

  /** Exits with this status if no prompt comes. */
  protected final Call awaitPrompt(int status) throws InterruptedException {
    while (true) {
      while (prompts.isEmpty()) {
        take(process.readLine().orElseThrow(() -> new Exit(status)));
      }
      interrupted = false;
      if (awaitsEnd()) {
        awaitEnd();
      }
      Optional<String> prompt = accept(prompts.remove());
      if (prompt.isPresent()) {
        return nextCall.build(prompt.get());
      }
    }
  }

  private void take(String line) {
    if (line.isBlank()) {
      return;
    }
    Json message = Json.parse(line);
    if (chat.offer(message)) {
      return;
    }
    switch (role(message)) {
      case PROMPT -> prompts.add(message);
      case ANSWER ->
          Optional.ofNullable(questions.remove(requestId(message)))
              .ifPresent(question -> question.complete(message));
      case INTERRUPT -> {
        interrupted |= !process.ignoresSigterm();
        handle(message);
      }
      default -> handle(message);
    }
  }

  /** Serves the host until the future is done, the turn is interrupted or stdin has ended. */
  private void listen(CompletableFuture<?> until) throws InterruptedException {
    while (!until.isDone() && !interrupted && !inputEnded) {
      Optional<String> line = process.readLine(until);
      line.ifPresent(this::take);
      inputEnded = line.isEmpty() && !until.isDone();
    }
    if (inputEnded && !outlivesInput() && !process.ignoresSigterm()) {
      throw new Exit(0);
    }
  }

  @Override
  public final void pause(CompletableFuture<?> until) throws InterruptedException {
    listen(until);
    checkpoint();
    super.pause(until);
  }

  @Override
  protected final void checkpoint() {
    if (interrupted) {
      throw new TurnOver(aborted());
    }
  }

  @Override
  protected final Action.Effect ask(Action action) throws InterruptedException {
    Json question = question(action);
    print(question);
    Optional<String> denial = decide(question, subject(action));
    settled(requestId(question), questions.remove(requestId(question)) == null);
    return denial.isPresent()
        ? new Action.Effect(Action.Status.DECLINED, denial.get())
        : perform(action);
  }

  /** Prints a call, and gives the host's answer, which is missing if stdin ends first. */
  public final Json call(Json request) throws InterruptedException {
    print(request);
    return awaitAnswer(request);
  }

  /** As {@link #call}, between turns: an interrupt only ends the wait. */
  public final void callBetweenTurns(Json request) throws InterruptedException {
    print(request);
    listenFor(request);
  }

  private Json awaitAnswer(Json request) throws InterruptedException {
    Json answer = listenFor(request);
    checkpoint();
    return answer;
  }

  private Json listenFor(Json request) throws InterruptedException {
    CompletableFuture<Json> answer = new CompletableFuture<>();
    questions.put(requestId(request), answer);
    listen(answer);
    settled(requestId(request), questions.remove(requestId(request)) == null);
    return answer.getNow(Json.MISSING);
  }

  /** Waits for the answer to a question that was printed, and gives the reason of a denial. */
  private Optional<String> decide(Json question, String subject) throws InterruptedException {
    CompletableFuture<Json> answer = new CompletableFuture<>();
    questions.put(requestId(question), answer);
    listen(answer);
    if (!answer.isDone()) {
      return Optional.of("The request was not answered");
    }
    Optional<String> denial = denial(answer.join());
    state.decisions.add(new Decision(subject, denial.isEmpty(), denial.orElse("")));
    return denial;
  }

  private String subject(Action action) {
    if (action instanceof Action.Shell shell) {
      return shell.command();
    } else if (action instanceof Action.Mcp mcp) {
      return mcp.server() + "/" + mcp.tool();
    } else if (action instanceof Action.Search search) {
      return search.pattern();
    }
    Path file = action.touched().orElseThrow();
    return PathText.of(nextCall.directory.relativize(file)).replace(File.separatorChar, '/');
  }

  /** Each replay of one dialogue in one process plays its next turn, and then the first again. */
  @Override
  protected final int replay(
      Transcript recorded, UnaryOperator<Transcript.Entry> inSession, boolean paced)
      throws InterruptedException {
    List<Transcript.Entry> all = recorded.entries();
    List<Integer> bounds = promptsOf(all);
    List<Integer> starts = bounds.stream().filter(at -> !isCommand(all.get(at).json())).toList();
    if (starts.isEmpty()) {
      throw new UnsupportedOperationException(
          "The fixture has no prompt, so it has no turn to replay");
    }
    int index = (replayed.merge(recorded, 1, Integer::sum) - 1) % starts.size();
    int start = starts.get(index);
    List<Transcript.Entry> turn =
        all.subList(start, bounds.stream().filter(at -> at > start).findFirst().orElse(all.size()));
    replayStarts(recorded, turn);
    boolean goesOn =
        stopsAtDenial()
            && index + 1 < starts.size()
            && turn.stream()
                .anyMatch(
                    entry -> isFromHost(entry, Role.ANSWER) && denial(entry.json()).isPresent());
    Json prompt = turn.get(0).json();
    long time = turn.get(0).at();
    Map<Json, Json> open = new LinkedHashMap<>();
    boolean denied = false;
    for (Transcript.Entry entry : turn) {
      if (paced && entry.channel() != Transcript.Channel.IN) {
        TimeUnit.MILLISECONDS.sleep(entry.at() - time);
      }
      time = entry.at();
      if (isFromHost(entry, Role.INTERRUPT)) {
        pause(new CompletableFuture<>());
      } else if (entry.channel() == Transcript.Channel.FILE) {
        replayedFile(entry.json().string("text"));
      }
      Optional<Transcript.Entry> own = restated(inSession.apply(entry));
      // A host that has denied nothing would take the end of this prompt for that of the turn.
      if (own.isPresent() && !(goesOn && !denied && ends(prompt, entry.json()))) {
        play(own.get(), prompt);
      }
      // A host may need what the CLI printed after a question, so the wait is where its answer was.
      if (entry.isRecord() && own.isPresent() && role(entry.json()) == Role.QUESTION) {
        open.put(requestId(entry.json()), own.get().json());
      }
      for (Json id : List.copyOf(open.keySet())) {
        Predicate<Transcript.Entry> answers =
            later -> isFromHost(later, Role.ANSWER) && requestId(later.json()).equals(id);
        if (answers.test(entry) || turn.stream().noneMatch(answers)) {
          denied |= decide(Objects.requireNonNull(open.remove(id)), "").isPresent();
          checkpoint();
        }
      }
    }
    if (turn.stream().noneMatch(entry -> entry.isRecord() && ends(prompt, entry.json()))) {
      throw new Exit(recorded.exit());
    } else if (goesOn) {
      if (denied) {
        awaitPrompt(0);
      }
      return replay(recorded, inSession, paced);
    }
    return recorded.exit();
  }

  /** Where the host's prompts are, without those that steer a turn that is running. */
  private List<Integer> promptsOf(List<Transcript.Entry> entries) {
    List<Integer> found = new ArrayList<>();
    Json running = Json.MISSING;
    for (int at = 0; at < entries.size(); at++) {
      Transcript.Entry entry = entries.get(at);
      if (isFromHost(entry, Role.PROMPT)
          && !(running.exists() && chatWire().isSteering(entry.json()))) {
        found.add(at);
        running = entry.json();
      } else if (running.exists() && entry.isRecord() && ends(running, entry.json())) {
        running = Json.MISSING;
      }
    }
    return found;
  }

  private void play(Transcript.Entry entry, Json prompt) throws InterruptedException {
    Json record = entry.json();
    Role role = entry.isRecord() ? role(record) : Role.OTHER;
    if (role != Role.ANSWER) {
      Transcript.print(entry, process);
    } else if (requestId(record).equals(requestId(prompt))) {
      Transcript.print(entry.withText(toPrompt(record) + "\n"), process);
    }
    if (role == Role.CALL) {
      replayedCall(record, awaitAnswer(record));
    }
  }

  private boolean isFromHost(Transcript.Entry entry, Role role) {
    return entry.channel() == Transcript.Channel.IN && role(entry.json()) == role;
  }
}
