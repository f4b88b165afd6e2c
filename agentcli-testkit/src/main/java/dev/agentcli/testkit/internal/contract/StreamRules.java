package dev.agentcli.testkit.internal.contract;

import dev.agentcli.Event;
import dev.agentcli.ExitStatus;
import dev.agentcli.Json;
import dev.agentcli.Outcome;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.testkit.internal.record.Transcript;
import dev.agentcli.testkit.internal.record.Transcript.Channel;
import dev.agentcli.testkit.internal.record.Transcript.Entry;
import java.io.File;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The rules on what an engine makes of its CLI's output. Each throws {@link AssertionError}. */
public final class StreamRules {
  private static final int KILLED = 137;
  private static final String ALARMING_ANSWER =
      "Error: 401 Unauthorized. 429 rate limit exceeded. Quota exceeded. Permission denied.";
  private static final Json INVENTED =
      Json.object("type", "contract_invented", "event", "contract_invented", "n", List.of(1));

  /** The names of a record's fields, and the values of those that tell its kind. */
  private static final Pattern SHAPE =
      Pattern.compile("\"(type|event|method|sessionUpdate)\":\"[^\"]*\"|\"\\w+\":");

  private final Bench bench;
  private final Transcript turn;
  private final Predicate<Json> mayEndTurn;

  /** Where the records are among the turn's entries. */
  private final List<Integer> records;

  /** Those that are tampered with: all but the middle of a run of deltas. */
  private final List<Integer> targets;

  public StreamRules(Bench bench, Predicate<Json> mayEndTurn) {
    this.bench = bench;
    this.mayEndTurn = mayEndTurn;
    turn = bench.recording.turn();
    records =
        IntStream.range(0, turn.entries().size()).filter(i -> entry(i).isRecord()).boxed().toList();
    List<List<String>> shapes = records.stream().map(this::shape).toList();
    targets =
        IntStream.range(0, shapes.size())
            .filter(i -> !isAmidItsLike(shapes, i))
            .mapToObj(records::get)
            .toList();
  }

  private List<String> shape(int at) {
    return SHAPE.matcher(entry(at).text()).results().map(MatchResult::group).toList();
  }

  // Two to each side, since a CLI may send each delta in two forms.
  private static boolean isAmidItsLike(List<List<String>> shapes, int i) {
    return i >= 2
        && i + 2 < shapes.size()
        && shapes.get(i).equals(shapes.get(i - 2))
        && shapes.get(i).equals(shapes.get(i + 2))
        && shapes.get(i - 1).equals(shapes.get(i + 1));
  }

  public void givesTheRecordedVerdict() {
    Json header = bench.recording.header();
    Check.that(!header.string("outcome").isEmpty(), "The fixture's first line has no \"outcome\"");
    String directory = PathText.of(bench.directory).replace(File.separatorChar, '/');
    Check.same(
        "The verdict",
        Bench.verdict(header.string("outcome"), header.string("text") + header.string("failure")),
        bench.run().verdict().replace(directory, Transcript.WORKSPACE));
  }

  public void keepsNoState() {
    List<String> first = describe(bench.run());
    for (int bytes : new int[] {1, 7, Integer.MAX_VALUE}) {
      Check.same("A later turn, in reads of " + bytes, first, describe(bench.runInReadsOf(bytes)));
    }
  }

  // Without what comes by way of stderr, which has no fixed place among the records. And without
  // deltas, which add up to their message: where they are cut depends on the turn's own secrets.
  private static List<String> describe(Bench.Trial trial) {
    Stream<String> events =
        trial.events().stream()
            .filter(event -> event.raw().exists())
            .filter(e -> !(e instanceof Event.TextDelta || e instanceof Event.ReasoningDelta))
            .map(e -> e instanceof Event.Unknown ? "Unknown" : e.toString().split(", raw=", 2)[0]);
    return Stream.concat(events, Stream.of(trial.verdict())).toList();
  }

  public void ignoresUnknownRecords() {
    String expected = bench.run().verdict();
    for (int at : gaps()) {
      Check.same(
          "With an unknown record before entry " + at,
          expected,
          bench.run(inserting(at, out(INVENTED + "\n"))).verdict());
    }
  }

  public void passesOnUnknownRecords() {
    Check.that(
        bench.run(inserting(gaps().get(0), out(INVENTED + "\n"))).events().stream()
            .anyMatch(event -> event instanceof Event.Unknown && event.raw().equals(INVENTED)),
        "An unknown record gave no Event.Unknown");
  }

  public void ignoresNoise() {
    List<Entry> noisy = new ArrayList<>();
    noisy.add(out("\uFEFF"));
    for (Entry entry : turn.entries()) {
      if (entry.isRecord()) {
        noisy.add(out("\r\n[debug] a log line\r\n42\r\n"));
        noisy.add(new Entry(0, Channel.ERR, "warning: a deprecated setting\n"));
      }
      noisy.add(entry.isRecord() ? entry.withText(entry.text().stripTrailing() + "\r\n") : entry);
    }
    Check.same("With noise", bench.run().verdict(), bench.run(turn.withEntries(noisy)).verdict());
  }

  public void needsEvidence() {
    String whole = bench.run().verdict();
    for (int at : targets) {
      int index = records.indexOf(at);
      Json last = index == 0 ? Json.MISSING : entry(records.get(index - 1)).json();
      for (String rest : List.of("", half(entry(at)))) {
        List<Entry> kept = new ArrayList<>(turn.entries().subList(0, at));
        kept.add(out(rest));
        for (int exit : new int[] {0, KILLED}) {
          Bench.Trial cut = bench.run(new Transcript(turn.arguments(), kept, exit));
          boolean excused =
              last.exists() && mayEndTurn.test(last) && (exit == 0 || cut.verdict().equals(whole));
          Check.that(
              excused || !cut.result().isCompleted(),
              "COMPLETED on exit code %d with the output cut %s %s"
                  .formatted(exit, rest.isEmpty() ? "before" : "inside", entry(at).text().strip()));
        }
      }
    }
  }

  public void noticesLostRecords() {
    String whole = bench.run().verdict();
    for (int at : targets) {
      List<Entry> entries = new ArrayList<>(turn.entries());
      entries.set(at, out(half(entry(at)) + "\n"));
      // An engine that missed its cue cannot be expected to close stdin. Its messages are still
      // waited for, since no CLI answers a prompt that it has not been sent.
      entries.subList(at, entries.size()).removeIf(e -> e.channel() == Channel.EOF);
      Bench.Trial broken = bench.run(turn.withEntries(entries));
      Check.that(
          !broken.result().isCompleted() || broken.verdict().equals(whole),
          "Got %s, not %s, when this record was broken: %s"
              .formatted(broken.verdict(), whole, entry(at).text().strip()));
    }
  }

  public void neverJudgesByTheModelsText() {
    TurnResult result = bench.run().result();
    if (!result.isCompleted() || result.text().isBlank()) {
      return;
    }
    String answer = result.text().strip();
    List<Entry> entries = new ArrayList<>(turn.entries());
    for (int at : records) {
      Json changed =
          entry(at).json().mapStrings(s -> s.strip().equals(answer) ? ALARMING_ANSWER : s);
      entries.set(at, out(changed + "\n"));
    }
    Check.same(
        "With an answer that reads like an error",
        Outcome.COMPLETED,
        bench.run(turn.withEntries(entries)).result().outcome());
  }

  public void neverThrows() {
    List<Json> all = targets.stream().map(at -> entry(at).json()).toList();
    bench.withProtocols(
        (request, protocols) -> {
          Set<List<String>> seen = new HashSet<>();
          for (int i = 0; i < all.size(); i++) {
            if (!seen.add(shape(targets.get(i)))) {
              continue;
            }
            for (Json mutant : Mutants.of(all.get(i))) {
              List<Json> stream = new ArrayList<>(all);
              stream.set(i, mutant);
              try {
                feed(protocols.get(), request, stream);
              } catch (RuntimeException e) {
                throw new AssertionError("The protocol threw " + e + " after " + mutant, e);
              }
            }
          }
        });
  }

  private void feed(Protocol protocol, Request request, List<Json> stream) {
    Out deaf =
        (Out)
            Proxy.newProxyInstance(
                Out.class.getClassLoader(),
                new Class<?>[] {Out.class},
                (proxy, method, arguments) -> method.getReturnType() == Out.class ? proxy : null);
    protocol.open(request, deaf);
    protocol.begin(request, deaf);
    stream.forEach(record -> protocol.record(record, deaf));
    turn.text(Channel.ERR).lines().forEach(line -> protocol.stderr(line, deaf));
    protocol.exited(
        new Protocol.Exit(ExitStatus.exited(turn.exit()), false, stream.size(), true, ""), deaf);
  }

  /** Before each record, and after the last. */
  private List<Integer> gaps() {
    int end = records.isEmpty() ? 0 : records.get(records.size() - 1) + 1;
    return Stream.concat(targets.stream(), Stream.of(end)).toList();
  }

  private Transcript inserting(int at, Entry entry) {
    List<Entry> entries = new ArrayList<>(turn.entries());
    // After a last record with no line end, it would otherwise join that line.
    entries.add(at, entry.withText("\n"));
    entries.add(at + 1, entry);
    return turn.withEntries(entries);
  }

  private Entry entry(int index) {
    return turn.entries().get(index);
  }

  private static String half(Entry record) {
    return record.text().substring(0, record.text().length() / 2);
  }

  private static Entry out(String text) {
    return new Entry(0, Channel.OUT, text);
  }
}
