package dev.agentcli.testkit.internal.record;

import dev.agentcli.Json;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Takes paths, secrets and vendors' prose out of a transcript. */
public final class Scrubber {
  private static final String REDACTED = "REDACTED";
  private static final int SHORTEST_SECRET = 8;

  /** After a colour, or after a line end or a tab in JSON text. Each ends in a letter. */
  static final String AFTER_ESCAPE = "(?<=\\\\[nrt])|(?<=\\[[0-9;]{0,20}m)";

  private static final String WORD_START = "(?:(?<!\\w)|" + AFTER_ESCAPE + ")";
  private static final Pattern KEY_BEGINS = Pattern.compile("-----BEGIN [A-Z ]*PRIVATE KEY-----");
  private static final Pattern KEY_ENDS = Pattern.compile("-----END [A-Z ]*PRIVATE KEY-----");

  private static final Pattern SECRET_NAME =
      Pattern.compile(
          "(?i).*(api.?key|access.?key|private.?key|[_-]key|token|secret|passw(or)?d|credentials?"
              + "|authorization|cookie|email|org(ani[sz]ation)?_?(id|name|uuid)?)");
  private static final Pattern SECRET_VARIABLE =
      Pattern.compile("(?i).*(key|token|secret|passw|credential|auth|cookie).*");
  private static final Pattern SECRET_TEXT =
      Pattern.compile(
          WORD_START
              + "(sk-[\\w*-]{8,}|gh[pousr]_\\w{20,}|github_pat_\\w+|AIza[\\w-]{20,}|AKIA[0-9A-Z]{16}"
              + "|xox[a-z]-[\\w-]{10,}|eyJ[\\w-]{8,}\\.[\\w-]+\\.[\\w-]*)"
              + "|(?<=Bearer )[\\w.~+/=-]{8,}|(?<=://)[^/\\s:@]*:[^/\\s@]+(?=@)"
              + "|"
              + KEY_BEGINS
              + "(?:[^-]++|-(?!----))*+"
              + KEY_ENDS);

  /** Names under which a whole object is secret. Under the others it may describe a setting. */
  private static final Pattern SECRET_OBJECT =
      Pattern.compile("(?i).*(secret|passw(or)?d|credentials?)");

  /** Fields that hold a typed answer or a tool's input, where the model chose the names. */
  private static final Set<String> MODELS_OWN =
      Set.of("structured_output", "input", "tool_input", "rawInput", "arguments");

  /** Objects that hold variables or headers, of which any value can be a secret. */
  private static final Set<String> SECRET_MAPS =
      Set.of("env", "environment", "http_headers", "headers");

  private static final Pattern SYSTEM_PROMPT =
      Pattern.compile("(?i).*(system_?prompt|instructions(_template)?|model_messages)");
  private static final Pattern PROSE =
      Pattern.compile("(?i).*(description|prompt|template|system|argumentHint)|commands|agents");

  private static final Pattern FLAG = Pattern.compile("(?<![\\w-])--?[a-zA-Z][\\w-]*");
  private static final Pattern SUBCOMMAND =
      Pattern.compile(" +(?:\\S+ )?([a-z][\\w-]*)(?: {2,}.*)?");

  /** With an error, Bun prints numbered lines of the CLI's own source. */
  private static final Pattern SOURCE_LINE = Pattern.compile(" *\\d+ \\| ");

  private static final Pattern ESCAPE = Pattern.compile("\u001b\\[[0-9;]*m");

  private final Map<String, String> replacements =
      new TreeMap<>(
          Comparator.comparingInt(String::length)
              .reversed()
              .thenComparing(Comparator.naturalOrder()));

  /** Has a folder written as its stand-in, under each of its spellings. */
  public void folder(Path folder, String standIn) {
    if (folder.getNameCount() == 0) {
      return;
    }
    Set<String> spellings = new HashSet<>(Set.of(PathText.of(folder)));
    try {
      spellings.add(PathText.of(folder.toRealPath()));
    } catch (IOException e) {
      // A folder that is gone has no other spelling.
    }
    for (String path : spellings) {
      replacements.putIfAbsent(path, standIn);
      replacements.putIfAbsent(path.replace('\\', '/'), standIn);
      replacements.putIfAbsent(path.replace("\\", "\\\\"), standIn);
      // Claude Code names its own folders after the working directory.
      if (folder.getNameCount() > 1) {
        replacements.putIfAbsent(dashed(path), dashed(standIn));
        // OpenCode 1 gives paths from the root, where there is no git repository.
        replacements.putIfAbsent(path.replaceFirst("^/", ""), standIn.substring(1));
      }
    }
  }

  private static String dashed(String path) {
    return path.replaceAll("[^A-Za-z0-9]", "-");
  }

  /** A CLI may print a secret a line at a time, or inside JSON that is itself text. */
  public void secret(String value) {
    Stream.concat(
            Stream.of(value),
            value.lines().map(String::strip).filter(line -> line.length() >= SHORTEST_SECRET))
        .flatMap(text -> Stream.of(text, text.replace("\\", "\\\\").replace("\"", "\\\"")))
        .forEach(text -> replacements.put(text, REDACTED));
  }

  /** Takes the values of variables with telling names as secrets. */
  public void secretsIn(Map<String, String> environment) {
    environment.forEach(
        (name, value) -> {
          if (SECRET_VARIABLE.matcher(name).matches() && value.length() >= SHORTEST_SECRET) {
            secret(value);
          }
        });
  }

  public String text(String text) {
    String clean = text;
    for (Map.Entry<String, String> replacement : replacements.entrySet()) {
      String found = Pattern.quote(replacement.getKey());
      boolean secret = replacement.getValue().equals(REDACTED);
      clean =
          clean.replaceAll(secret ? found : WORD_START + found + "(?!\\w)", replacement.getValue());
    }
    return SECRET_TEXT.matcher(clean).replaceAll(REDACTED);
  }

  public Transcript turn(Transcript turn) {
    return scrub(turn, Deltas.scrub(turn.entries(), this::text), false);
  }

  public Transcript probe(Transcript probe) {
    // It may be an earlier process of a conversation.
    List<Transcript.Entry> entries = Deltas.scrub(probe.entries(), this::text);
    if (probe.arguments().stream().anyMatch(Set.of("--help", "-h", "help")::contains)) {
      entries = joined(probe, Scrubber::flagsAndSubcommands);
    } else if (probe.text(Transcript.Channel.IN).isEmpty()
        && (Json.parse(probe.text(Transcript.Channel.OUT)).exists()
            || entries.stream().noneMatch(Transcript.Entry::isRecord))) {
      // One value over many lines must be seen whole.
      entries = joined(probe, UnaryOperator.identity());
    }
    return scrub(probe, entries, true);
  }

  private static List<Transcript.Entry> joined(Transcript probe, UnaryOperator<String> change) {
    return Stream.of(Transcript.Channel.OUT, Transcript.Channel.ERR)
        .map(channel -> new Transcript.Entry(0, channel, change.apply(probe.text(channel))))
        .filter(entry -> !entry.text().isEmpty())
        .toList();
  }

  /** A help text's flags and subcommands, one a line. */
  public static String flagsAndSubcommands(String help) {
    Set<String> words = new LinkedHashSet<>();
    boolean listsCommands = false;
    for (String line : ESCAPE.matcher(help).replaceAll("").lines().toList()) {
      Matcher subcommand = SUBCOMMAND.matcher(line);
      if (!line.isBlank() && !line.startsWith(" ")) {
        listsCommands = line.toLowerCase(Locale.ROOT).contains("commands");
      } else if (listsCommands && line.matches(" {1,4}\\S.*") && subcommand.matches()) {
        words.add(subcommand.group(1));
      }
      FLAG.matcher(line).results().forEach(flag -> words.add(flag.group()));
    }
    return words.stream().map(word -> "  " + word + "\n").collect(Collectors.joining());
  }

  private Transcript scrub(Transcript process, List<Transcript.Entry> entries, boolean probe) {
    return new Transcript(
        process.arguments().stream().map(this::text).toList(),
        withoutKeys(entries).stream()
            .filter(
                entry ->
                    entry.channel() != Transcript.Channel.ERR
                        || !SOURCE_LINE.matcher(entry.text()).lookingAt())
            .map(entry -> entry(entry, probe))
            .toList(),
        process.exit());
  }

  /** Makes one entry of each private key that was printed as plain lines. */
  private static List<Transcript.Entry> withoutKeys(List<Transcript.Entry> entries) {
    List<Transcript.Entry> kept = new ArrayList<>();
    Set<Transcript.Channel> inKey = new HashSet<>();
    for (Transcript.Entry entry : entries) {
      String text = entry.text();
      if (entry.json().isObject() || !(inKey.contains(entry.channel()) || beginsKey(text))) {
        inKey.remove(entry.channel());
        kept.add(entry);
      } else if (inKey.add(entry.channel())) {
        kept.add(entry.withText(KEY_BEGINS.matcher(text).replaceFirst(REDACTED)));
      } else if (KEY_ENDS.matcher(text).find()) {
        inKey.remove(entry.channel());
      }
    }
    return kept;
  }

  private static boolean beginsKey(String line) {
    return line.stripTrailing().endsWith("KEY-----")
        && KEY_BEGINS.matcher(line).find()
        && !KEY_ENDS.matcher(line).find();
  }

  private Transcript.Entry entry(Transcript.Entry entry, boolean probe) {
    Json json = Json.parse(entry.text().replaceFirst("^\uFEFF", ""));
    if (!json.isObject() && json.list().isEmpty()) {
      return entry.withText(text(entry.text()));
    }
    // Codex reports all of the user's configuration, which no replay needs.
    if (json.get("result").get("origins").exists() && json.get("result").get("config").exists()) {
      return entry.withText(json.with("result", Json.object("config", Json.object())) + "\n");
    }
    // A handshake's answer describes the CLI, as a probe does.
    boolean describes =
        probe
            || json.string("type").equals("control_response")
            || json.get("request").get("message").string("method").equals("initialize")
            || (json.get("id").exists() && json.get("result").isObject())
            || json.get("params")
                .get("update")
                .string("sessionUpdate")
                .matches("(available_commands|config_option)_update");
    Json clean = fields(json, describes, false).mapStrings(this::text);
    return clean.equals(json) ? entry : entry.withText(clean + "\n");
  }

  private static Json fields(Json json, boolean describes, boolean modelsOwn) {
    if (!json.list().isEmpty()) {
      return Json.of(json.list().stream().map(item -> fields(item, describes, modelsOwn)).toList());
    }
    if (!json.isObject()) {
      return json;
    }
    Map<String, Json> kept = new LinkedHashMap<>();
    json.fields()
        .forEach(
            (name, value) -> {
              // Beside an installation's id, Codex gives the name of the machine.
              boolean identifies =
                  json.get("installationId").exists() && name.matches("installationId|serverName");
              if ((identifies || SECRET_NAME.matcher(name).matches())
                  && !value.string().isEmpty()) {
                kept.put(name, Json.of(REDACTED));
              } else if ((value.isObject() ? SECRET_OBJECT : SECRET_NAME).matcher(name).matches()) {
                kept.put(name, redacted(value));
              } else if (SECRET_MAPS.contains(name) && value.isObject()) {
                Map<String, String> names = new LinkedHashMap<>();
                value.fields().keySet().forEach(key -> names.put(key, REDACTED));
                kept.put(name, Json.of(names));
              } else if (SECRET_MAPS.contains(name)
                  && value.list().stream().anyMatch(Json::isObject)) {
                // The Agent Client Protocol lists them as names and values.
                kept.put(
                    name,
                    Json.of(
                        value.list().stream().map(pair -> pair.with("value", REDACTED)).toList()));
              } else if (modelsOwn
                  || (!SYSTEM_PROMPT.matcher(name).matches()
                      && !(describes && PROSE.matcher(name).matches()))) {
                boolean own = modelsOwn || (!describes && MODELS_OWN.contains(name));
                kept.put(name, fields(value, describes, own));
              }
            });
    return Json.of(kept);
  }

  /** With the same layout, and none of its strings. */
  private static Json redacted(Json json) {
    if (json.isObject()) {
      Map<String, Json> kept = new LinkedHashMap<>();
      json.fields().forEach((name, value) -> kept.put(name, redacted(value)));
      return Json.of(kept);
    } else if (!json.list().isEmpty()) {
      return Json.of(json.list().stream().map(Scrubber::redacted).toList());
    }
    return json.string().isEmpty() ? json : Json.of(REDACTED);
  }
}
