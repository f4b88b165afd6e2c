package dev.agentcli.cli;

import static java.util.Objects.requireNonNull;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Commands;
import dev.agentcli.Engines;
import dev.agentcli.Session;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Machine;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options that describe an agent. */
final class AgentOptions {
  @Option(
      names = "--engine",
      paramLabel = "ID",
      description = "claude, codex, opencode, antigravity, copilot, gemini or a plugin's id.")
  @Nullable String engine;

  @Option(
      names = "--executable",
      paramLabel = "PATH",
      description = "The CLI to run. Default: the installed one.")
  @Nullable Path executable;

  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "Where the agent works. Default: the session's directory, or else this one.")
  @Nullable Path directory;

  @Option(
      names = "--access",
      paramLabel = "LEVEL",
      converter = AccessConverter.class,
      description = "read-only (default), workspace-write, as-configured or full.")
  Access access = Access.READ_ONLY;

  @Option(names = "--model", paramLabel = "M", description = "Default: the CLI's own.")
  @Nullable String model;

  @Option(
      names = "--effort",
      paramLabel = "E",
      description = "The reasoning effort. Default: the CLI's own.")
  @Nullable String effort;

  @Option(
      names = "--timeout",
      paramLabel = "90s",
      converter = DurationConverter.class,
      description = "The limit on a turn, in ms, s, m or h. Default: 60m.")
  @Nullable Duration timeout;

  @Option(
      names = "--idle-timeout",
      paramLabel = "30s",
      converter = DurationConverter.class,
      description = "The limit on silence. Default: 15m.")
  @Nullable Duration idleTimeout;

  @Option(
      names = "--approve",
      paramLabel = "yes|no|ask",
      description = "How to answer when the agent wants more than its access level.")
  Approver.@Nullable Policy approve;

  @Option(
      names = "--commands",
      paramLabel = "WHEN",
      converter = CommandsConverter.class,
      description = "Sandboxed commands: where-possible (default), required or none.")
  Commands commands = Commands.WHERE_POSSIBLE;

  @Option(
      names = "--readable",
      paramLabel = "PATH",
      description = "One more file or folder that commands may read. Repeatable.")
  List<Path> readable = new ArrayList<>();

  @Option(
      names = "--command-variable",
      paramLabel = "NAME",
      description = "One of your variables that commands may see. Repeatable.")
  List<String> commandVariables = new ArrayList<>();

  @Option(
      names = "--argument",
      paramLabel = "ARG",
      description = "A raw argument for the CLI, as in --argument=--flag. Repeatable.")
  List<String> arguments = new ArrayList<>();

  @Option(names = "--track-changes", description = "Lists the files that each turn changed.")
  boolean trackChanges;

  @Mixin PlaceOptions place = new PlaceOptions();

  /** The agent, once the user has been shown the engine's notice. */
  Agent.Builder builder(Optional<Session> session, Console console) {
    Engine chosen = Engines.load().engine(engineOr(Optional.empty()));
    if (!chosen.descriptor().notice().isEmpty()) {
      console.err().println("Note: " + chosen.descriptor().notice());
    }
    Agent.Builder builder = Agent.builder(chosen).access(access);
    builder.directory(
        directory != null ? directory : session.flatMap(Session::directory).orElse(Path.of("")));
    place.launcher().ifPresent(builder::launcher);
    Optional.ofNullable(executable).ifPresent(builder::executable);
    Optional.ofNullable(model).ifPresent(builder::model);
    Optional.ofNullable(effort).ifPresent(builder::effort);
    Optional.ofNullable(timeout).ifPresent(builder::timeout);
    Optional.ofNullable(idleTimeout).ifPresent(builder::idleTimeout);
    readable.forEach(builder::readable);
    for (String name : commandVariables) {
      String value = Machine.local().environment().get(name);
      if (value == null) {
        throw new IllegalArgumentException(
            "--command-variable takes the name of a variable that is set");
      }
      builder.commandVariable(name, value);
    }
    return builder
        .commands(commands)
        .arguments(arguments.toArray(String[]::new))
        .trackChanges(trackChanges);
  }

  /** Settles on the engine that was given, or else this one, and returns its id. */
  String engineOr(Optional<String> otherwise) {
    Engines engines = Engines.load();
    String id =
        Optional.ofNullable(engine)
            .or(() -> otherwise)
            .orElseThrow(
                () -> new IllegalArgumentException("Give --engine, as one of " + engines.ids()));
    engine = id;
    return engines.engine(id).descriptor().id();
  }

  /** Also drops the options that were meant for the engine before. The result undoes it. */
  Runnable changeEngine(String id) {
    String oldEngine = engine;
    Path oldExecutable = executable;
    String oldModel = model;
    String oldEffort = effort;
    List<String> oldArguments = arguments;
    engine = id;
    executable = null;
    model = null;
    effort = null;
    arguments = List.of();
    return () -> {
      engine = oldEngine;
      executable = oldExecutable;
      model = oldModel;
      effort = oldEffort;
      arguments = oldArguments;
    };
  }

  /** A constant as it is written on the command line. */
  static String spelling(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  private static <E extends Enum<E>> E constant(E[] constants, String text) {
    return Stream.of(constants)
        .filter(constant -> spelling(constant).equals(text))
        .findFirst()
        .orElseThrow(
            () ->
                new TypeConversionException(
                    "'"
                        + text
                        + "' is not one of "
                        + Stream.of(constants).map(AgentOptions::spelling).toList()));
  }

  static final class AccessConverter implements ITypeConverter<Access> {
    @Override
    public Access convert(String text) {
      return constant(Access.values(), text);
    }
  }

  static final class CommandsConverter implements ITypeConverter<Commands> {
    @Override
    public Commands convert(String text) {
      return constant(Commands.values(), text);
    }
  }

  static final class DurationConverter implements ITypeConverter<Duration> {
    private static final Map<String, Long> MILLIS =
        Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L);

    @Override
    public Duration convert(String text) {
      Matcher parts = Pattern.compile("(\\d{1,9}(?:\\.\\d+)?)(ms|s|m|h)").matcher(text);
      if (!parts.matches()) {
        throw new TypeConversionException(
            "'" + text + "' is not a number with a unit, such as 90s or 10m");
      }
      return Duration.ofMillis(
          Math.round(
              Double.parseDouble(parts.group(1)) * requireNonNull(MILLIS.get(parts.group(2)))));
    }
  }
}
