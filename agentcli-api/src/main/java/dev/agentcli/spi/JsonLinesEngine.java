package dev.agentcli.spi;

import static java.util.Objects.requireNonNull;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Json;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;

/**
 * An engine for the usual CLI that takes a prompt on stdin and prints one JSON object a line. It is
 * a definition with no logic. Its capabilities follow from what was declared, anything else is
 * refused, and an exit without the final record is {@code INCOMPLETE}.
 *
 * <pre>{@code
 * Engine acme = JsonLinesEngine.builder("acme").executable("acme").args("run", "--jsonl")
 *     .access(Access.READ_ONLY, "--no-write").model("--model").resume("--session")
 *     .on("start", (json, out) -> out.session(json.string("id")))
 *     .on("text", (json, out) -> out.message(json.string("text")))
 *     .on("done", (json, out) -> out.completed())
 *     .build();
 * }</pre>
 *
 * <p>For {@link ServiceLoader}, extend it with a public constructor that passes the builder on.
 */
public class JsonLinesEngine implements Engine {
  private final Descriptor descriptor;
  private final List<String> args;
  private final List<String> versionArgs;
  private final Map<Access, List<String>> accessArgs;
  private final Map<Capability, String> flags;
  private final String typeField;
  private final Map<String, BiConsumer<Json, Out>> handlers;

  /**
   * Takes a copy of the definition.
   *
   * @throws IllegalStateException if it has no access level or no handler
   */
  protected JsonLinesEngine(Builder builder) {
    if (builder.accessArgs.isEmpty() || builder.handlers.isEmpty()) {
      throw new IllegalStateException(
          "The engine '" + builder.id + "' needs at least one access(...) and one on(...)");
    }
    descriptor =
        new Descriptor(
            builder.id,
            List.of(),
            builder.displayName,
            List.of(builder.executable),
            builder.installPlaces,
            "");
    args = builder.args;
    versionArgs = builder.versionArgs;
    accessArgs = Map.copyOf(builder.accessArgs);
    flags = Map.copyOf(builder.flags);
    typeField = builder.typeField;
    handlers = Map.copyOf(builder.handlers);
  }

  /** Starts a definition. The id is lower-case letters, digits and dashes. */
  public static Builder builder(String id) {
    return new Builder(id);
  }

  @Override
  public Descriptor descriptor() {
    return descriptor;
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    Set<Capability> capabilities = new HashSet<>(flags.keySet());
    accessArgs.keySet().forEach(access -> capabilities.add(Capability.of(access)));
    String version = "";
    if (!versionArgs.isEmpty()) {
      Probes.Output output = probes.run(Command.builder(executable).arguments(versionArgs).build());
      version =
          Pattern.compile("\\d+\\.\\d[\\w.-]*")
              .matcher(output.stdout() + output.stderr())
              .results()
              .map(match -> match.group())
              .findFirst()
              .orElse("");
    }
    return new Installation(executable, version, Set.of(), capabilities);
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    Command.Builder command =
        installation
            .command()
            .directory(request.directory())
            .arguments(args)
            .arguments(requireNonNull(accessArgs.get(request.access())));
    request.model().ifPresent(model -> pass(command, Capability.MODEL, model));
    request.effort().ifPresent(effort -> pass(command, Capability.EFFORT, effort));
    request
        .extraDirectories()
        .forEach(extra -> pass(command, Capability.EXTRA_DIRECTORIES, PathText.of(extra)));
    request
        .session()
        .ifPresent(
            session ->
                pass(
                    command, request.isFork() ? Capability.FORK : Capability.RESUME, session.id()));
    request
        .instructions()
        .ifPresent(
            text ->
                pass(
                    command.privateFile("instructions.md", text),
                    Capability.INSTRUCTIONS,
                    Command.pathOf("instructions.md")));
    return new Launch.Start(command.build(), "json-lines", new Lines());
  }

  private void pass(Command.Builder command, Capability capability, String value) {
    String flag = requireNonNull(flags.get(capability));
    command.arguments(flag.endsWith("=") ? List.of(flag + value) : List.of(flag, value));
  }

  private final class Lines implements Protocol {
    @Override
    public void begin(Request request, Out out) {
      out.send(request.prompt());
      out.closeStdin();
    }

    @Override
    public void record(Json record, Out out) {
      handlers.getOrDefault(record.string(typeField), (json, o) -> o.unknown()).accept(record, out);
    }
  }

  /**
   * Collects a definition. A flag and its value are two arguments, or one if the flag ends in "=".
   */
  public static final class Builder {
    private final String id;
    private String displayName;
    private String executable;
    private List<String> installPlaces = List.of();
    private List<String> args = List.of();
    private List<String> versionArgs = List.of();
    private final Map<Access, List<String>> accessArgs = new EnumMap<>(Access.class);
    private final Map<Capability, String> flags = new EnumMap<>(Capability.class);
    private String typeField = "type";
    private final Map<String, BiConsumer<Json, Out>> handlers = new HashMap<>();

    private Builder(String id) {
      this.id = id;
      displayName = id;
      executable = id;
    }

    /** The name that people see. Default: the id. */
    public Builder displayName(String displayName) {
      this.displayName = displayName;
      return this;
    }

    /** The command to look for. Default: the id. */
    public Builder executable(String name) {
      executable = name;
      return this;
    }

    /** Where to look after PATH; see {@link ProcessLauncher#find}. */
    public Builder installPlaces(String... places) {
      installPlaces = List.of(places);
      return this;
    }

    /** The first arguments of every turn. */
    public Builder args(String... args) {
      this.args = List.of(args);
      return this;
    }

    /** The arguments that print the version. Without them the CLI runs only for turns. */
    public Builder version(String... args) {
      versionArgs = List.of(args);
      return this;
    }

    /** Declares that the CLI keeps this level's promise when given these arguments, if any. */
    public Builder access(Access access, String... args) {
      accessArgs.put(access, List.of(args));
      return this;
    }

    public Builder model(String flag) {
      return flag(Capability.MODEL, flag);
    }

    public Builder effort(String flag) {
      return flag(Capability.EFFORT, flag);
    }

    /** The flag that takes the path of a file with standing instructions. */
    public Builder instructionsFile(String flag) {
      return flag(Capability.INSTRUCTIONS, flag);
    }

    /** The flag that is repeated for each extra directory. */
    public Builder extraDirectory(String flag) {
      return flag(Capability.EXTRA_DIRECTORIES, flag);
    }

    /** The flag that takes the id of a session to resume. */
    public Builder resume(String flag) {
      return flag(Capability.RESUME, flag);
    }

    /** The flag that takes the id of a session to fork. */
    public Builder fork(String flag) {
      return flag(Capability.FORK, flag);
    }

    private Builder flag(Capability capability, String flag) {
      flags.put(capability, requireNonNull(flag, "flag"));
      return this;
    }

    /** The field that holds a record's type. Default "type". */
    public Builder typeField(String name) {
      typeField = name;
      return this;
    }

    /**
     * Handles the records of one type. The handler of the final record calls {@link Out#completed}
     * or {@link Out#failed}. Handlers are shared by all turns, so they keep no state.
     */
    public Builder on(String type, BiConsumer<Json, Out> handler) {
      if (handlers.putIfAbsent(type, handler) != null) {
        throw new IllegalArgumentException("The type '" + type + "' already has a handler");
      }
      return this;
    }

    public JsonLinesEngine build() {
      return new JsonLinesEngine(this);
    }
  }
}
