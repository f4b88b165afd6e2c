package dev.agentcli.engines.common.inspect;

import dev.agentcli.AgentException;
import dev.agentcli.Capability;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a CLI says of itself, in its version and its help. */
public final class Help {
  private static final Pattern VERSION = Pattern.compile("\\d+\\.\\d+\\.\\d+(?:-[\\w.]+)?");
  private static final Pattern FLAG = Pattern.compile("(?<![\\w-])--[A-Za-z][\\w-]*");

  private final Descriptor engine;
  private final Path executable;
  private final Probes.Output output;
  private final String text;
  private final String version;
  private final Set<String> flags;

  /** Reads the outputs of the version and help commands, on either stream. */
  public Help(Descriptor engine, Path executable, Probes.Output version, Probes.Output help) {
    this.engine = engine;
    this.executable = executable;
    output = help;
    text = help.stdout() + "\n" + help.stderr();
    flags =
        FLAG.matcher(text)
            .results()
            .map(flag -> flag.group())
            .collect(Collectors.toUnmodifiableSet());
    Matcher number = VERSION.matcher(version.stdout() + "\n" + version.stderr());
    this.version = number.find() ? number.group() : "";
  }

  /** Asks the program for its version and its help, side by side. */
  public static Help ask(
      Descriptor engine, Command program, Probes probes, String... helpArguments) {
    return ask(engine, program, List.of(), probes, helpArguments);
  }

  /** For a program whose answers depend on more than its file. See {@link Probes#describe}. */
  public static Help ask(
      Descriptor engine,
      Command program,
      List<String> conditions,
      Probes probes,
      String... helpArguments) {
    List<Probes.Output> outputs =
        probes.describe(
            List.of(
                program.toBuilder().arguments("--version").build(),
                program.toBuilder().arguments(helpArguments).build()),
            conditions);
    return new Help(engine, program.program(), outputs.get(0), outputs.get(1));
  }

  /**
   * Checks for the flags that every turn needs.
   *
   * @throws AgentException if one is missing
   */
  public void require(String... required) {
    List<String> missing = Stream.of(required).filter(flag -> !flags.contains(flag)).toList();
    if (!missing.isEmpty()) {
      String cause =
          output.status().isSuccess()
              ? "its help lacks " + String.join(", ", missing)
              : "asked for its help, it " + Outputs.describe(output);
      throw new AgentException(
          "%s is no version of %s that can be driven: %s. Update it, or give another executable"
              .formatted(PathText.of(executable), engine.displayName(), cause));
    }
  }

  public String version() {
    return version;
  }

  public Set<String> flags() {
    return flags;
  }

  /** Whether a version is this one or later. An unknown one is not. */
  public static boolean isAtLeast(String version, int... wanted) {
    if (!VERSION.matcher(version).matches()) {
      return false;
    }
    String[] parts = version.replace('-', '.').split("\\.", -1);
    for (int i = 0; i < Math.min(wanted.length, 3); i++) {
      double part = Double.parseDouble(parts[i]);
      if (part != wanted[i]) {
        return part > wanted[i];
      }
    }
    return wanted.length <= 3;
  }

  /** Whether the help lists this subcommand. */
  public boolean hasCommand(String name) {
    return Pattern.compile("^ +" + Pattern.quote(name) + "(  |$)", Pattern.MULTILINE)
        .matcher(text)
        .find();
  }

  /** The capabilities whose flags are all offered, in a new set. */
  public Set<Capability> capabilities(Map<Capability, List<String>> flagsNeeded) {
    Set<Capability> offered = EnumSet.noneOf(Capability.class);
    flagsNeeded.forEach(
        (capability, needed) -> {
          if (flags.containsAll(needed)) {
            offered.add(capability);
          }
        });
    return offered;
  }
}
