package dev.agentcli.testkit.internal.record;

import dev.agentcli.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** The content of a fixture, and its stored form as docs/fixtures.md gives it. */
public record Recording(Json header, List<Transcript> probes, Transcript turn) {
  public static final int FORMAT = 1;

  public Recording {
    probes = List.copyOf(probes);
    turn = PipedToolCalls.disarm(turn);
  }

  /** The probe that was run with these arguments, or with ones like them. */
  public Optional<Transcript> probe(List<String> arguments) {
    return probes.stream()
        .filter(probe -> probe.arguments().equals(arguments))
        .findFirst()
        .or(() -> probes.stream().filter(probe -> probe.resembles(arguments)).findFirst());
  }

  /** The name of the turn's protocol. Where the header has none, the subcommand stands for it. */
  public String protocol() {
    return header.get("protocol").exists()
        ? header.string("protocol")
        : Transcript.subcommand(turn.arguments()).stream().findFirst().orElse("");
  }

  /** Whether these arguments start a turn, given that they are no probe's. */
  public boolean isTurn(List<String> arguments) {
    List<String> recorded = Transcript.subcommand(turn.arguments());
    List<String> given = Transcript.subcommand(arguments);
    return given.stream().findFirst().equals(recorded.stream().findFirst())
        && !arguments.contains("--help")
        && !arguments.contains("--version");
  }

  public String format() {
    StringBuilder text = new StringBuilder().append(header).append('\n');
    probes.forEach(probe -> format("probe", probe, text));
    format("turn", turn, text);
    return text.toString();
  }

  private static void format(String role, Transcript process, StringBuilder text) {
    text.append(Json.object(role, process.arguments())).append('\n');
    for (Transcript.Entry entry : process.entries()) {
      Json record = entry.json();
      Object value = record.isObject() && isPlain(entry.text(), record) ? record : entry.text();
      text.append(
              Json.object(
                  "at",
                  entry.at(),
                  name(entry.channel()),
                  entry.channel() == Transcript.Channel.EOF ? Json.of(true) : value))
          .append('\n');
    }
    text.append(Json.object("exit", process.exit())).append('\n');
  }

  /**
   * Whether the line is the record as it would be written here, but for the spelling of numbers.
   */
  private static boolean isPlain(String line, Json record) {
    String number = "[0-9][0-9.eE+-]*";
    return line.replaceAll(number, "0").equals((record + "\n").replaceAll(number, "0"));
  }

  /** Reads the stored form. The source is named in the message of any exception. */
  public static Recording parse(String source, String text) {
    Json header = Json.MISSING;
    List<Transcript> probes = new ArrayList<>();
    Transcript turn = null;
    Json start = Json.MISSING;
    List<Transcript.Entry> entries = new ArrayList<>();
    int number = 0;
    for (String line : text.replaceFirst("^\uFEFF", "").lines().toList()) {
      String where = source + ", line " + ++number + ": ";
      if (line.isBlank()) {
        continue;
      }
      Json json = Json.parse(line);
      require(json.isObject(), where + "not a JSON object");
      if (!header.exists()) {
        header = checked(json, where);
      } else if (!start.exists()) {
        require(turn == null, where + "nothing may follow the turn");
        require(
            json.get("probe").exists() || json.get("turn").exists(),
            where + "expected \"probe\" or \"turn\"");
        start = json;
      } else if (json.integer("exit").isPresent()) {
        boolean isTurn = start.get("turn").exists();
        List<String> arguments =
            start.list(isTurn ? "turn" : "probe").stream().map(Json::string).toList();
        Transcript process =
            new Transcript(arguments, entries, (int) json.integer("exit").getAsLong());
        if (isTurn) {
          turn = process;
        } else {
          probes.add(process);
        }
        start = Json.MISSING;
        entries.clear();
      } else {
        entries.add(entry(json, where));
      }
    }
    if (turn == null) {
      throw new IllegalArgumentException(source + " has no turn that ends in an \"exit\" line");
    }
    return new Recording(header, probes, turn);
  }

  private static Json checked(Json header, String where) {
    long format = header.integer("fixture").orElse(0);
    require(format > 0, where + "a fixture starts with {\"fixture\":" + FORMAT + ",...}");
    require(format == FORMAT, where + "fixture format " + format + " needs a later agentcli");
    require(
        header.string("engine").matches("[a-z][a-z0-9-]*"), where + "\"engine\" is no engine's id");
    require(
        Set.of("recorded", "authored").contains(header.string("origin")),
        where + "\"origin\" is \"recorded\" or \"authored\"");
    return header;
  }

  private static Transcript.Entry entry(Json json, String where) {
    for (Transcript.Channel channel : Transcript.Channel.values()) {
      Json value = json.get(name(channel));
      if (value.exists()) {
        require(
            channel == Transcript.Channel.EOF || value.isObject() || !value.string().isEmpty(),
            where + "\"" + name(channel) + "\" is an object or some text");
        String text = value.isObject() ? value + "\n" : value.string();
        return new Transcript.Entry(json.integer("at").orElse(0), channel, text);
      }
    }
    throw new IllegalArgumentException(
        where + "expected \"in\", \"eof\", \"out\", \"err\", \"file\" or \"exit\"");
  }

  private static String name(Transcript.Channel channel) {
    return channel.name().toLowerCase(Locale.ROOT);
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new IllegalArgumentException(message);
    }
  }
}
