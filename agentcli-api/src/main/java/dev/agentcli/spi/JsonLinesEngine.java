package dev.agentcli.spi;

import static java.util.Objects.requireNonNull;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.ExitStatus;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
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
  /** A sign of why the CLI ended without its final record. */
  private record Cause(Predicate<Protocol.Exit> sign, Failure.Kind kind) {}

  private final Descriptor descriptor;
  private final List<String> args;
  private final List<String> versionArgs;
  private final Map<Access, List<String>> accessArgs;
  private final Map<Capability, String> flags;
  private final Set<Capability> withoutFlag;
  private final List<String> streamingArgs;
  private final String commandMarks;
  private final List<Cause> causes;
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
    withoutFlag = Set.copyOf(builder.withoutFlag);
    streamingArgs = builder.streamingArgs;
    commandMarks = builder.commandMarks;
    causes = List.copyOf(builder.causes);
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
    capabilities.addAll(withoutFlag);
    accessArgs.keySet().forEach(access -> capabilities.add(Capability.of(access)));
    Command asking = Command.builder(executable).arguments(versionArgs).build();
    String version = versionArgs.isEmpty() ? "" : probes.run(asking).version();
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
    if (request.isStreaming()) {
      command.arguments(streamingArgs);
    }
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
        .filter(text -> flags.containsKey(Capability.INSTRUCTIONS))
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
      String instructions =
          flags.containsKey(Capability.INSTRUCTIONS) ? "" : request.instructions().orElse("");
      String prompt = PromptText.withSchema(request.prompt(), request.schema());
      out.send(PromptText.escaped(PromptText.withInstructions(prompt, instructions), commandMarks));
      out.closeStdin();
    }

    @Override
    public void record(Json record, Out out) {
      handlers.getOrDefault(record.string(typeField), (json, o) -> o.unknown()).accept(record, out);
    }

    @Override
    public Verdict exited(Exit exit, Out out) {
      String said = exit.stderr().strip();
      String message = said.isEmpty() ? "The CLI ended with " + exit.status() : said;
      return causes.stream()
          .filter(cause -> !exit.stopped() && cause.sign.test(exit))
          .findFirst()
          .map(cause -> Verdict.failed(cause.kind, message))
          .orElseGet(exit::withoutEvidence);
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
    private final Set<Capability> withoutFlag = EnumSet.noneOf(Capability.class);
    private List<String> streamingArgs = List.of();
    private String commandMarks = "/";
    private final List<Cause> causes = new ArrayList<>();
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

    /** Offers instructions, ahead of each prompt. An {@link #instructionsFile} outranks this. */
    public Builder instructionsInPrompt() {
      withoutFlag.add(Capability.INSTRUCTIONS);
      return this;
    }

    /** Offers typed answers. The schema follows the prompt, and the loop validates the answer. */
    public Builder schemaInPrompt() {
      withoutFlag.add(Capability.SCHEMA);
      return this;
    }

    /**
     * Offers streaming, for which a handler calls {@link Out#textDelta}.
     *
     * @param args those that make the CLI print deltas, if any. Only a streaming turn gets them.
     */
    public Builder streaming(String... args) {
      withoutFlag.add(Capability.STREAMING);
      streamingArgs = List.of(args);
      return this;
    }

    /**
     * The characters that make the CLI run a prompt as a command, if it starts with one. Such a
     * prompt is {@linkplain PromptText#escaped escaped}. Default "/"; give "" if there are none.
     */
    public Builder commandMarks(String marks) {
      commandMarks = requireNonNull(marks, "marks");
      return this;
    }

    /**
     * The failure that this exit code means, if no handler has finished the turn. Of these and
     * {@link #failureOnStderr}, the first that was declared and that fits decides.
     */
    public Builder failureOnExit(int code, Failure.Kind kind) {
      return cause(exit -> exit.status().equals(ExitStatus.exited(code)), kind);
    }

    /** As {@link #failureOnExit}, for a regular expression that is found in the end of stderr. */
    public Builder failureOnStderr(String regex, Failure.Kind kind) {
      Pattern pattern = Pattern.compile(regex);
      return cause(exit -> pattern.matcher(exit.stderr()).find(), kind);
    }

    private Builder cause(Predicate<Protocol.Exit> sign, Failure.Kind kind) {
      causes.add(new Cause(sign, requireNonNull(kind, "kind")));
      return this;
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
