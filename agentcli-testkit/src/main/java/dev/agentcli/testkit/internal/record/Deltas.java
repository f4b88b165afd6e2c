package dev.agentcli.testkit.internal.record;

import dev.agentcli.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Scrubs streamed text, in which a path or a secret can be split over several records. */
final class Deltas {
  private static final Set<String> PIECE = Set.of("delta", "text_delta", "deltaContent");
  private static final Set<String> PIECE_IN_DELTA = Set.of("text", "thinking", "partial_json");
  private static final Pattern BLOCK =
      Pattern.compile("\"(index|step_index|item_id|itemId|messageId)\":[^,}]+");

  /** Ends a text whose pieces have no id of their own. */
  private static final Pattern BREAK =
      Pattern.compile("\"(content_block_stop|session/prompt|tool_call)\"");

  /** Copilot's own words, which come as the model's pieces do and must not be joined to them. */
  private static final Pattern NOTICE = Pattern.compile("(Info|Warning|Error): ");

  private Deltas() {}

  /** Where a block's whole text changes, its first delta gets all of it and the others none. */
  static List<Transcript.Entry> scrub(
      List<Transcript.Entry> entries, UnaryOperator<String> change) {
    List<Transcript.Entry> result = new ArrayList<>(entries);
    // Copilot sends each piece twice, in records of two forms.
    Map<List<String>, List<Integer>> runs = new HashMap<>();
    for (int at = 0; at < entries.size(); at++) {
      Transcript.Entry entry = entries.get(at);
      List<String> form = entry.isRecord() ? path(entry.json(), "") : List.of();
      if (!form.isEmpty()) {
        List<Integer> run = runs.computeIfAbsent(form, key -> new ArrayList<>());
        if (!run.isEmpty() && !block(entries.get(run.get(0))).equals(block(entry))) {
          rewrite(result, run, change);
        }
        run.add(at);
      } else if (BREAK.matcher(entry.text()).find()) {
        runs.values().forEach(run -> rewrite(result, run, change));
      }
    }
    runs.values().forEach(run -> rewrite(result, run, change));
    return result;
  }

  private static void rewrite(
      List<Transcript.Entry> entries, List<Integer> run, UnaryOperator<String> change) {
    List<String> pieces = run.stream().map(at -> piece(entries.get(at))).toList();
    String whole = String.join("", pieces);
    String clean = change.apply(whole);
    if (!clean.equals(whole)) {
      OptionalInt cut = besideNotice(pieces, change, clean);
      if (cut.isPresent()) {
        rewrite(entries, new ArrayList<>(run.subList(0, cut.getAsInt())), change);
        rewrite(entries, new ArrayList<>(run.subList(cut.getAsInt(), run.size())), change);
      } else {
        for (int at : run) {
          Json record = entries.get(at).json();
          entries.set(at, entries.get(at).withText(with(record, path(record, ""), clean) + "\n"));
          clean = "";
        }
      }
    }
    run.clear();
  }

  /** Where a notice starts or ends, unless something that is to be scrubbed spans that place. */
  private static OptionalInt besideNotice(
      List<String> pieces, UnaryOperator<String> change, String clean) {
    IntPredicate isNotice = at -> NOTICE.matcher(pieces.get(at)).lookingAt();
    return IntStream.range(1, pieces.size())
        .filter(at -> isNotice.test(at - 1) || isNotice.test(at))
        .filter(
            at ->
                clean.equals(
                    change.apply(String.join("", pieces.subList(0, at)))
                        + change.apply(String.join("", pieces.subList(at, pieces.size())))))
        .findFirst();
  }

  private static String piece(Transcript.Entry entry) {
    Json value = entry.json();
    for (String name : path(value, "")) {
      value = value.get(name);
    }
    return value.string();
  }

  private static List<String> block(Transcript.Entry entry) {
    return BLOCK.matcher(entry.text()).results().map(field -> field.group()).toList();
  }

  /** The names that lead to a record's piece of text, or none. */
  private static List<String> path(Json json, String ownName) {
    if (json.string("sessionUpdate").endsWith("_chunk")
        && !json.get("content").string("text").isEmpty()) {
      return List.of("content", "text");
    }
    for (Map.Entry<String, Json> field : json.fields().entrySet()) {
      String name = field.getKey();
      boolean named =
          PIECE.contains(name) || (ownName.equals("delta") && PIECE_IN_DELTA.contains(name));
      if (named && !field.getValue().string().isEmpty()) {
        return List.of(name);
      }
      List<String> below = path(field.getValue(), name);
      if (!below.isEmpty()) {
        return Stream.concat(Stream.of(name), below.stream()).toList();
      }
    }
    return List.of();
  }

  private static Json with(Json json, List<String> path, String text) {
    return path.isEmpty()
        ? Json.of(text)
        : json.with(path.get(0), with(json.get(path.get(0)), path.subList(1, path.size()), text));
  }
}
