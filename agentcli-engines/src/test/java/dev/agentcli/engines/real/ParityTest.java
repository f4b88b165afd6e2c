package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A confined turn asks the same model, at the same endpoint, with the same credential and the same
 * text as the bare CLI. What differs is exactly what the table in the docs has.
 */
@Tag("real")
class ParityTest {
  /** A plain file in a subfolder, which the model can read to reach that folder's instructions. */
  static final String NESTED_SOURCE = "src/main.txt";

  private static final Path TABLE = Path.of("../docs/contributing/parity.md");
  private static final Pattern CODE = Pattern.compile("`([^`]+)`");
  private static final String PROMPT = "Look around";
  private static final String ANSWER = "Done looking.";

  /** The routing has the values that the requests had as endpoint, credential and model. */
  private record Seen(Set<String> markers, Map<String, Set<String>> routing) {}

  private record Confined(Seen seen, TurnResult result) {}

  @ParameterizedTest(name = "{0}")
  @MethodSource("dev.agentcli.engines.real.PinnedCli#selected")
  void aConfinedTurnTellsTheModelWhatTheBareCliDoes(PinnedCli cli) throws Exception {
    Parity parity = Parity.of(cli);
    try (CliBench bench = cli.bench();
        ScriptedModel other = ScriptedModel.start()) {
      Markers markers = new Markers(bench, other);
      markers.file(NESTED_SOURCE, "Plain text\n");
      parity.author(markers);

      Map<Access, Confined> turns = new EnumMap<>(Access.class);
      for (Access level : List.of(Access.READ_ONLY, Access.WORKSPACE_WRITE)) {
        script(markers, parity);
        TurnResult result = bench.agent().access(level).build().run(PROMPT);
        assertThat(result.text()).as("the answer at %s", level).isEqualTo(ANSWER);
        turns.put(level, new Confined(seen(markers), result));
      }
      // Last, so that nothing that it leaves behind can help a confined turn.
      script(markers, parity);
      assertThat(bench.runCli(bench.environment(), "", parity.bareArguments(PROMPT)))
          .contains(ANSWER);
      Seen bare = seen(markers);

      SoftAssertions softly = new SoftAssertions();
      softly
          .assertThat(bare.markers())
          .as("the markers that the bare CLI sends")
          .isNotEmpty()
          .containsExactlyInAnyOrderElementsOf(markers.loaded());
      for (Map.Entry<Access, Confined> turn : turns.entrySet()) {
        Seen confined = turn.getValue().seen();
        softly
            .assertThat(differences(bare, confined))
            .as(
                "the differences at %s, against %s%nbare: %s%nconfined: %s",
                turn.getKey(), TABLE, bare, confined)
            .containsExactlyInAnyOrderElementsOf(documented(cli, turn.getKey()));
        for (String lost : without(bare.markers(), confined.markers())) {
          softly
              .assertThat(turn.getValue().result().warnings())
              .as("the warning at %s that names %s", turn.getKey(), lost)
              .filteredOn(warning -> warning.contains(lost.replaceAll("^(~|\\.\\.)/| .*", "")))
              .hasSize(1);
        }
      }
      softly.assertAll();
    }
  }

  private static void script(Markers markers, Parity parity) {
    Queue<Reply> steps = new ConcurrentLinkedQueue<>(parity.steps(markers.bench));
    for (ScriptedModel model : List.of(markers.bench.model, markers.otherEndpoint)) {
      model.forgetRequests();
      model.fallback(
          request ->
              Objects.requireNonNullElse(
                  isOfAgent(request) ? steps.poll() : null, Reply.text(ANSWER)));
    }
  }

  /** A request with no tools is a side job, such as a title. */
  private static boolean isOfAgent(ScriptedModel.Request request) {
    return !request.body().list("tools").isEmpty();
  }

  private static Seen seen(Markers markers) {
    List<ScriptedModel.Request> requests = new ArrayList<>(markers.bench.model.requests());
    requests.addAll(markers.otherEndpoint.requests());
    requests.removeIf(request -> !isOfAgent(request));
    Map<String, Set<String>> routing = new TreeMap<>();
    for (ScriptedModel.Request request : requests) {
      Map<String, String> headers = request.headers();
      List<String> credentials =
          Stream.of("authorization", "x-api-key", "x-goog-api-key", "api-key")
              .map(headers::get)
              .filter(Objects::nonNull)
              .toList();
      Map.of(
              "endpoint", headers.get("host") + " " + request.api(),
              "credential", credentials.toString(),
              "model", request.model())
          .forEach((name, value) -> routing.computeIfAbsent(name, k -> new TreeSet<>()).add(value));
    }
    return new Seen(markers.foundIn(requests), routing);
  }

  private static Set<String> differences(Seen bare, Seen confined) {
    Set<String> names = without(bare.markers(), confined.markers());
    names.addAll(without(confined.markers(), bare.markers()));
    bare.routing().entrySet().stream()
        .filter(part -> !part.getValue().equals(confined.routing().get(part.getKey())))
        .forEach(part -> names.add(part.getKey()));
    return names;
  }

  private static Set<String> without(Set<String> all, Set<String> some) {
    Set<String> rest = new TreeSet<>(all);
    rest.removeAll(some);
    return rest;
  }

  /** The names in the second column, of the rows whose first has this CLI and no other level. */
  private static Set<String> documented(PinnedCli cli, Access level) throws IOException {
    Set<String> names = new TreeSet<>();
    for (String row : Files.readAllLines(TABLE)) {
      String[] cells = row.split("\\|", -1);
      if (cells.length > 3
          && cells[1].toUpperCase(Locale.ROOT).contains(cli.name().replace('_', ' '))
          && (!cells[1].contains("`") || cells[1].contains(level.name()))) {
        CODE.matcher(cells[2]).results().forEach(name -> names.add(name.group(1)));
      }
    }
    return names;
  }
}
