package dev.agentcli.engines.claude;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.LeftOut;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.PermissionRules;
import dev.agentcli.engines.common.plan.RepositoryText;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Holds each call of a confined turn to the directories, whatever the user's rules, a skill or a
 * subagent allow. It keeps no state, since it runs in probes.
 *
 * @param loadsProject whether Claude Code loads the instruction files of the folders that it enters
 * @param answeredTools the tools, and the starts of MCP tools' names, that the level answers for
 * @param excludes the instruction files that Claude Code skips from the start
 * @param readable the folders outside the directories that hold skills
 */
record ClaudeGuard(
    Request request,
    boolean loadsProject,
    Set<String> answeredTools,
    List<String> excludes,
    List<Path> readable,
    Function<Probes, PermissionRules> rules,
    LeftOut leftOutAtStart) {
  private static final Set<String> EDITING = Set.of("Edit", "MultiEdit", "Write", "NotebookEdit");
  private static final Set<String> READING = Set.of("Read", "Glob", "Grep");

  private static final Pattern WORDS = Pattern.compile("(?U)[\\s\"']+");

  /** Git's and Claude Code's own files, by any name that Windows takes for them. */
  private static final Pattern GUARDED =
      Pattern.compile("(?i)(\\.git|\\.claude|\\.claude\\.json|\\.mcp\\.json)[. ]*(:.*)?|.*~\\d+");

  /** Whether Claude Code opens files for this tool, by paths that are checked here. */
  static boolean opensFiles(String tool) {
    return EDITING.contains(tool) || READING.contains(tool);
  }

  enum Ruling {
    /** Claude Code's own rules decide. */
    PASS,
    /** As {@link #PASS}, and if Claude Code asks, the answer is yes. */
    ANSWER,
    ASK,
    DENY
  }

  /**
   * What is to be done about a call.
   *
   * @param folders the subfolders whose instruction files the call makes Claude Code load
   * @param excludes the instruction files that Claude Code must skip before the call runs
   * @param context the texts of the folders on its way that Claude Code does not load itself
   */
  record Finding(
      Ruling ruling,
      String reason,
      List<Path> folders,
      List<String> excludes,
      List<String> context,
      LeftOut leftOut) {
    Finding(Ruling ruling, String reason) {
      this(ruling, reason, List.of(), List.of(), List.of(), new LeftOut());
    }
  }

  /** Rules on the input of a {@code PreToolUse} hook. */
  Finding check(Json call, Probes probes) {
    String tool = call.string("tool_name");
    if (tool.matches("Agent|Task") && !call.get("tool_input").string("isolation").isEmpty()) {
      return new Finding(Ruling.DENY, "A subagent cannot be isolated here. Leave isolation out");
    } else if (tool.equals(ClaudeHostTools.SHELL)) {
      PermissionRules current = rules.apply(probes);
      request.offerShell(current.forCommands());
      return current.asksAbout(call.get("tool_input").string("command"))
          ? new Finding(Ruling.ASK, "A rule of Claude Code's asks about this command")
          : new Finding(usual(tool), "");
    } else if (tool.equals("Skill")) {
      return checkSkill(call.get("tool_input").string("args"), probes);
    } else if (!opensFiles(tool)) {
      return new Finding(usual(tool), "");
    }
    try {
      return checkFile(tool, call, probes);
    } catch (InvalidPathException e) {
      return new Finding(Ruling.DENY, "That is no valid path");
    }
  }

  /** A skill of the user's may mention its arguments, so each counts as a path that is read. */
  private Finding checkSkill(String arguments, Probes probes) {
    if (!Mentions.asCodeInArguments(arguments).equals(arguments)) {
      return new Finding(Ruling.DENY, "Give the arguments without @, and read the files yourself");
    }
    List<Path> reached = new ArrayList<>();
    for (String word :
        Stream.concat(Stream.of(arguments), WORDS.splitAsStream(arguments)).toList()) {
      // Claude Code drops a line range and closing punctuation.
      for (String name :
          List.of(word, word.replaceFirst("(?s)#.*", "").replaceFirst("(?<=\\w)\\W++$", ""))) {
        try {
          Path path = resolve(request.directory(), name, probes).normalize();
          Optional<Machine.Entry> entry = probes.machine().entry(path);
          if (entry.isEmpty() || entry.get().kind() != Machine.Kind.FILE) {
            continue;
          } else if (!isInside(entry.get().realPath())) {
            return new Finding(Ruling.ASK, "An argument is outside the working directories");
          }
          reached.addAll(List.of(path, entry.get().realPath()));
        } catch (InvalidPathException e) {
          // Most arguments are no paths.
        }
      }
    }
    return entering(reached.stream(), usual("Skill"), probes);
  }

  /** What is to be skipped now of the instruction files of the directory and these folders. */
  Finding checkFolders(List<Path> entered, Probes probes) {
    Path directory = request.directory();
    RepositoryText text = RepositoryText.around(directory, probes, new LeftOut());
    List<Path> folders = Stream.concat(Stream.of(directory), entered.stream()).toList();
    List<String> skipped = ClaudeInstructions.excludes(folders, text, probes);
    return new Finding(Ruling.PASS, "", List.of(), skipped, List.of(), new LeftOut());
  }

  /** Of these paths and the files in the transcript, one in the directories that leads out. */
  Optional<String> firstLeadingOut(List<String> paths, String transcript, Probes probes) {
    return Stream.concat(
            paths.stream(), new ClaudeTranscript(PathText.parse(transcript), probes).files())
        .distinct()
        .filter(path -> leadsOut(path, probes))
        .findFirst();
  }

  private boolean leadsOut(String text, Probes probes) {
    try {
      Path path = PathText.resolve(request.directory(), text).normalize();
      return isInside(path)
          && probes
              .machine()
              .entry(path)
              .filter(entry -> entry.kind() == Machine.Kind.FILE && !isInside(entry.realPath()))
              .isPresent();
    } catch (InvalidPathException e) {
      return false;
    }
  }

  private Ruling usual(String tool) {
    return answeredTools.contains(tool.replaceFirst("^(mcp__.+?__).*", "$1"))
        ? Ruling.ANSWER
        : Ruling.PASS;
  }

  private Finding checkFile(String tool, Json call, Probes probes) {
    Json input = call.get("tool_input");
    Path from = PathText.resolve(request.directory(), call.string("cwd"));
    Path named =
        resolve(from, Records.firstString(input, "file_path", "notebook_path", "path"), probes);
    // Dots after a link lead to one place as text, and to another on disk.
    List<Path> ways = new ArrayList<>(List.of(named.normalize(), named));
    String pattern = tool.equals("Glob") ? input.string("pattern") : "";
    if (!pattern.isEmpty()) {
      ways.add(resolve(named, pattern.replaceFirst("(?s)[^/\\\\]*[*?\\[{].*", ""), probes));
    }
    List<Path> reached = ways.stream().flatMap(way -> real(way, probes).stream()).toList();
    boolean inside =
        reached.size() == ways.size()
            && reached.stream().allMatch(this::isInside)
            && !pattern.matches("(?s)(.*[/\\\\{,])?\\.\\.([/\\\\},].*)?");
    boolean edits = EDITING.contains(tool);
    boolean known =
        inside
            || (!edits
                && reached.size() == ways.size()
                && reached.stream().allMatch(path -> isOwnFile(path, call, probes)));
    if (!known && (edits || request.isUntrusted())) {
      return new Finding(
          Ruling.DENY,
          "This access level lets nothing be %s outside the working directories"
              .formatted(edits ? "changed" : "read"));
    } else if (!known) {
      return new Finding(Ruling.ASK, "It is outside the working directories");
    }
    Ruling ruling = inside ? usual(tool) : Ruling.PASS;
    if (edits && reached.stream().anyMatch(path -> isGuarded(path, probes))) {
      ruling = Ruling.ASK;
    } else if (edits && reached.stream().flatMap(this::names).anyMatch(n -> n.startsWith("."))) {
      // Claude Code guards more such files, and a yes from the level would cover its question too.
      ruling = Ruling.PASS;
    }
    return entering(Stream.concat(Stream.of(named.normalize()), reached.stream()), ruling, probes);
  }

  private static Path resolve(Path from, String text, Probes probes) {
    String path = text.strip();
    return path.matches("(?s)~([/\\\\].*)?")
        ? PathText.resolve(Locations.home(probes), "." + path.substring(1))
        : PathText.resolve(from, path);
  }

  /** Where a path leads, also one that is yet to be made. Empty through a link to nothing. */
  private static Optional<Path> real(Path path, Probes probes) {
    for (Path missing : Locations.upwards(path)) {
      Optional<Path> real = probes.realPath(missing);
      if (real.isPresent() && missing.equals(path)) {
        return real;
      } else if (real.isPresent()) {
        Path rest = path.subpath(missing.getNameCount(), path.getNameCount());
        String next = PathText.name(rest.getName(0));
        boolean dangles =
            probes.list(real.get()).stream()
                .anyMatch(
                    entry ->
                        PathText.name(entry).equalsIgnoreCase(next)
                            && probes.realPath(entry).isEmpty());
        return dangles ? Optional.empty() : Optional.of(real.get().resolve(rest).normalize());
      }
    }
    return Optional.empty();
  }

  private boolean isInside(Path real) {
    return Locations.roots(request).stream().anyMatch(real::startsWith);
  }

  /** Whether it is one of the files that Claude Code tells the model to read. */
  private boolean isOwnFile(Path real, Json call, Probes probes) {
    Path transcript = PathText.resolve(request.directory(), call.string("transcript_path"));
    // A long tool result is kept beside the transcript.
    Path results =
        transcript.resolveSibling(
            PathText.parse(PathText.name(transcript).replace(".jsonl", "/tool-results")));
    if (probes.realPath(results).filter(real::startsWith).isPresent()) {
      return true;
    }
    boolean ofUser =
        probes.realPath(ClaudeSettings.userFolder(probes)).filter(real::startsWith).isPresent();
    return !request.isUntrusted()
        && (readable.stream().anyMatch(real::startsWith)
            || Locations.upwards(real).stream()
                .anyMatch(
                    folder ->
                        folder.endsWith("bundled-skills")
                            || (ofUser && folder.endsWith("memory"))));
  }

  private boolean isGuarded(Path real, Probes probes) {
    return names(real).anyMatch(GUARDED.asMatchPredicate())
        || probes
            .realPath(ClaudeSettings.userFolder(probes))
            .filter(folder -> isInside(folder) && real.startsWith(folder))
            .isPresent();
  }

  /** The names on the way from a directory of the request's to this path. */
  private Stream<String> names(Path real) {
    return Locations.upwards(real).stream()
        .takeWhile(path -> !path.equals(request.directory()) && isInside(path))
        .map(PathText::name);
  }

  /** Claude Code loads the instruction files on the way to a file once a tool has touched it. */
  private Finding entering(Stream<Path> paths, Ruling ruling, Probes probes) {
    String reason =
        ruling == Ruling.ASK ? "It is a file of Git's or of Claude Code's configuration" : "";
    Path directory = request.directory();
    List<Path> folders =
        paths
            .flatMap(path -> Locations.upwards(path).stream())
            .filter(folder -> folder.startsWith(directory) && !folder.equals(directory))
            .distinct()
            .sorted()
            .toList();
    if (folders.isEmpty()) {
      return new Finding(ruling, reason);
    }
    LeftOut leftOut = new LeftOut();
    List<String> skipped =
        ClaudeInstructions.excludes(
            folders, RepositoryText.around(directory, probes, leftOut), probes);
    RepositoryText text = RepositoryText.around(directory, probes, leftOut);
    List<String> context = new ArrayList<>();
    for (Path folder : request.isUntrusted() ? List.<Path>of() : folders) {
      if (!loadsProject) {
        context.addAll(ClaudeInstructions.titled(folder, text));
      }
      context.addAll(ClaudeInstructions.skills(folder, text, probes));
    }
    return new Finding(
        ruling, reason, folders, skipped, context, request.isUntrusted() ? new LeftOut() : leftOut);
  }
}
