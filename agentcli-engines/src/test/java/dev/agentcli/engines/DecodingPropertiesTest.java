package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.TurnResult;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

/** What holds for every engine, whatever its CLI prints. */
class DecodingPropertiesTest {
  private static final List<Json> ODD_VALUES =
      Stream.of(
              "null",
              "7",
              "-1e400",
              "99999999999999999999",
              "true",
              "\"\"",
              "\"x\"",
              "[]",
              "[null,3,{}]",
              "{}")
          .map(Json::parse)
          .toList();

  @Property(seed = "1", tries = 200)
  void anySplitOfTheBytesGivesTheSameEvents(
      @ForAll Wire wire,
      @ForAll @Size(min = 1, max = 20) List<@IntRange(min = 1, max = 300) Integer> sizes) {
    Replay whole = new Replay(wire, wire.goodRun());
    Replay split = new Replay(wire, () -> inReadsOf(sizes, wire.goodRun().getBytes(UTF_8)));

    assertThat(split.run().text()).isEqualTo(whole.run().text()).isEqualTo(Wire.ANSWER);
    assertThat(split.events).isEqualTo(whole.events);
  }

  @Property(seed = "2", tries = 500)
  void damagedBytesNeverMakeDecodingThrow(@ForAll Wire wire, @ForAll Random random) {
    byte[] bytes = wire.goodRun().getBytes(UTF_8);
    for (int hits = 1 + random.nextInt(12); hits > 0; hits--) {
      bytes[random.nextInt(bytes.length)] =
          random.nextBoolean()
              ? (byte) random.nextInt()
              : (byte) "{}[]\":,\n\\\u001b".charAt(random.nextInt(10));
    }
    assertDecodes(new Replay(wire, bytes));
  }

  @Property(seed = "3", tries = 1000)
  void droppedAndRetypedFieldsNeverMakeDecodingThrow(@ForAll Wire wire, @ForAll Random random) {
    List<String> records = wire.records();
    Collections.swap(records, random.nextInt(records.size()), random.nextInt(records.size()));
    assertDecodes(
        new Replay(
            wire,
            records.stream()
                .map(line -> mutate(Json.parse(line), random) + "\n")
                .collect(Collectors.joining())));
  }

  @Property(seed = "4", tries = 300)
  void anUnknownRecordAnywhereChangesNoVerdict(@ForAll Wire wire, @ForAll Random random) {
    List<String> records = wire.records();
    records = new ArrayList<>(records.subList(0, 1 + random.nextInt(records.size())));
    String expected = Replay.ending(new Replay(wire, String.join("", records)).run());
    Json unknown =
        Json.parse(wire.records().get(random.nextInt(wire.records().size())))
            .with("type", "invented")
            .with("event", "invented");
    records.add(random.nextInt(records.size() + 1), unknown + "\n");

    Replay polluted = new Replay(wire, String.join("", records));

    assertThat(Replay.ending(polluted.run())).isEqualTo(expected);
    assertThat(polluted.events(Event.Unknown.class))
        .extracting(Event::raw)
        .containsExactly(unknown);
  }

  @Property(seed = "5", tries = 500)
  void aStreamCutBeforeItsFinalEvidenceIsNeverCompleted(
      @ForAll Wire wire, @ForAll Random random, @ForAll boolean atLineEnd) {
    // OpenCode's evidence is its finished text, since a good run may lack the last step_finish.
    int evidence = wire.engine.equals("opencode") ? wire.answerIndex() : wire.records().size() - 1;
    byte[] upToEvidence =
        String.join(
                "",
                wire.records().subList(0, atLineEnd ? random.nextInt(evidence + 1) : evidence + 1))
            .getBytes(UTF_8);
    byte[] cut =
        atLineEnd
            ? upToEvidence
            : Arrays.copyOf(upToEvidence, random.nextInt(upToEvidence.length - 1));

    assertThat(Replay.ending(new Replay(wire, cut).run())).isIn("INCOMPLETE", "PROTOCOL");
  }

  private static void assertDecodes(Replay replay) {
    assertDecoded(replay.run(), replay.events);
  }

  static void assertDecoded(TurnResult result, List<Event> events) {
    assertThat(result.failure().map(Failure::message).orElse(""))
        .doesNotContain("could not be decoded");
    Set<String> running = new HashSet<>();
    for (Event event : events) {
      if (event instanceof Event.ToolStarted tool) {
        assertThat(running.add(tool.id())).isTrue();
      } else if (event instanceof Event.ToolFinished tool) {
        assertThat(running.remove(tool.id())).isTrue();
      }
      assertThat(event.toJson().toString()).startsWith("{\"type\":");
    }
    assertThat(running).isEmpty();
  }

  private static Json mutate(Json json, Random random) {
    if (!json.list().isEmpty()) {
      return Json.of(json.list().stream().map(item -> mutate(item, random)).toList());
    }
    Map<String, Json> fields = new LinkedHashMap<>();
    json.fields()
        .forEach(
            (name, value) -> {
              int dice = random.nextInt(12);
              if (dice > 0) {
                fields.put(
                    name,
                    dice == 1
                        ? ODD_VALUES.get(random.nextInt(ODD_VALUES.size()))
                        : mutate(value, random));
              }
            });
    return json.isObject() ? Json.of(fields) : json;
  }

  private static InputStream inReadsOf(List<Integer> sizes, byte[] bytes) {
    return new ByteArrayInputStream(bytes) {
      private int reads;

      @Override
      public synchronized int read(byte[] into, int offset, int length) {
        return super.read(into, offset, Math.min(length, sizes.get(reads++ % sizes.size())));
      }
    };
  }
}
