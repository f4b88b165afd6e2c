package dev.agentcli.testkit.internal.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Json;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.internal.Terminal;
import java.io.File;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** All that passed between a host and one process, in order. */
public record Transcript(List<String> arguments, List<Entry> entries, int exit) {
  /** Stands for the working directory. */
  public static final String WORKSPACE = "/workspace";

  private static final Pattern IN_WORKSPACE =
      Pattern.compile(
          "(?:(?<![\\w/.-])|(?<=file://)|"
              + Scrubber.AFTER_ESCAPE
              + ")"
              + WORKSPACE
              + "(?![\\w-])");
  private static final Pattern MADE_UP_NAME =
      Pattern.compile("(?<=\")agentcli-[0-9a-f-]{36}(?=\")");

  /**
   * Where an entry passed. {@code EOF} is the host's closing of stdin. A {@code FILE} entry has the
   * name of a private file, and the text that the process added to it.
   */
  public enum Channel {
    IN,
    EOF,
    OUT,
    ERR,
    FILE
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

  /** Prints an entry, with the terminal's directory as its workspace. */
  public static void print(Entry entry, Terminal terminal) {
    String directory = PathText.of(terminal.directory()).replace(File.separatorChar, '/');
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
}
