package dev.agentcli.testkit.internal.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Json;
import dev.agentcli.testkit.internal.Terminal;
import java.io.File;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** All that passed between a host and one process, in order. */
public record Transcript(List<String> arguments, List<Entry> entries, int exit) {
  /** Stands for the working directory. */
  public static final String WORKSPACE = "/workspace";

  private static final Pattern IN_WORKSPACE =
      Pattern.compile("(?<![\\w/.-])" + WORKSPACE + "(?![\\w-])");
  private static final Pattern MADE_UP_NAME =
      Pattern.compile("(?<=\")agentcli-[0-9a-f-]{36}(?=\")");
  private static final List<String> ID_FIELDS = List.of("id", "request_id", "uuid");

  /** Where an entry passed. {@code EOF} is the host's closing of stdin. */
  public enum Channel {
    IN,
    EOF,
    OUT,
    ERR
  }

  /**
   * A piece of text, with its line end if it had one.
   *
   * @param at milliseconds since the start
   */
  public record Entry(long at, Channel channel, String text) {
    public Json json() {
      return Json.parse(text);
    }

    public Entry withText(String other) {
      return new Entry(at, channel, other);
    }

    public boolean isRecord() {
      return channel == Channel.OUT && json().isObject();
    }
  }

  public Transcript {
    arguments = List.copyOf(arguments);
    entries = List.copyOf(entries);
  }

  public Transcript withEntries(List<Entry> others) {
    return new Transcript(arguments, others, exit);
  }

  /** With the name that an engine makes up for each launch as it is in this text. */
  public Transcript renamedAsIn(String launch) {
    Matcher name = MADE_UP_NAME.matcher(launch);
    return name.find()
        ? withEntries(
            entries.stream()
                .map(
                    entry ->
                        entry.withText(MADE_UP_NAME.matcher(entry.text()).replaceAll(name.group())))
                .toList())
        : this;
  }

  public String text(Channel channel) {
    return entries.stream()
        .filter(entry -> entry.channel() == channel)
        .map(Entry::text)
        .collect(Collectors.joining());
  }

  /** The words before the first flag. */
  public static List<String> subcommand(List<String> arguments) {
    return arguments.stream().takeWhile(word -> !word.startsWith("-")).toList();
  }

  /** Whether the arguments are these, but for values: those hold random names and paths. */
  public boolean resembles(List<String> others) {
    return subcommand(arguments).equals(subcommand(others))
        && flags(arguments).equals(flags(others));
  }

  private static Set<String> flags(List<String> arguments) {
    return arguments.stream()
        .filter(word -> word.startsWith("-"))
        .map(word -> word.split("=", 2)[0])
        .collect(Collectors.toSet());
  }

  /** Waits for what the host sent before the first output, and gives it without consuming it. */
  public String awaitOpening(Terminal terminal) throws InterruptedException {
    List<Entry> opening = entries.stream().takeWhile(e -> e.channel() != Channel.OUT).toList();
    if (opening.stream().anyMatch(entry -> entry.channel() == Channel.EOF)) {
      return terminal.readAll();
    }
    return terminal.awaitLines(
        opening.stream().filter(e -> e.channel() == Channel.IN && e.json().isObject()).count());
  }

  /** Plays the process's part, waiting for the host wherever the host spoke, and gives the exit. */
  public int play(Terminal terminal, boolean paced) throws InterruptedException {
    Map<String, String> ids = new HashMap<>();
    long start = System.nanoTime();
    for (Entry entry : entries) {
      switch (entry.channel()) {
        case EOF -> terminal.readAll();
        case IN -> {
          if (entry.json().isObject()) {
            Json live = Json.parse(terminal.readLine().orElse(""));
            if (live.exists() && !live.get("method").equals(entry.json().get("method"))) {
              // Each side would wait for the other from here on.
              throw new UnsupportedOperationException(
                  "The host sent the method %s where the fixture has %s"
                      .formatted(live.get("method"), entry.json().get("method")));
            }
            pairIds(entry.json(), live, ids);
          }
        }
        case OUT, ERR -> {
          if (paced) {
            TimeUnit.NANOSECONDS.sleep(start + entry.at() * 1_000_000 - System.nanoTime());
          }
          String text = entry.text();
          for (Map.Entry<String, String> id : ids.entrySet()) {
            text = text.replace(id.getKey(), id.getValue());
          }
          print(entry.withText(text), terminal);
        }
      }
    }
    return exit;
  }

  /** Prints an entry, with the terminal's directory as its workspace. */
  public static void print(Entry entry, Terminal terminal) {
    String directory = terminal.directory().toString().replace(File.separatorChar, '/');
    String quoted = Json.of(directory).toString();
    String here = entry.isRecord() ? quoted.substring(1, quoted.length() - 1) : directory;
    byte[] bytes =
        IN_WORKSPACE
            .matcher(entry.text())
            .replaceAll(Matcher.quoteReplacement(here))
            .getBytes(UTF_8);
    if (entry.channel() == Channel.OUT) {
      terminal.stdout(bytes);
    } else {
      terminal.stderr(bytes);
    }
  }

  // A host numbers its requests afresh, and the answers must carry the new ids.
  private static void pairIds(Json recorded, Json live, Map<String, String> ids) {
    for (String field : ID_FIELDS) {
      if (!recorded.string(field).isEmpty() && live.get(field).exists()) {
        ids.put(recorded.get(field).toString(), live.get(field).toString());
      }
    }
  }
}
