package dev.agentcli.process.windows;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.process.os.ExecutableSearch;
import dev.agentcli.process.os.Invocation;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads what a batch file would start, so that it can be started directly. cmd.exe would run parts
 * of the arguments as commands. Only a file that does nothing else is accepted: the shims of npm,
 * pnpm and Volta, and a single line that ends in {@code %*}.
 */
final class CmdShim {
  private static final int LARGEST = 16 * 1024;
  private static final int LONGEST_VALUE = 32 * 1024;
  private static final Pattern BATCH_FILE = Pattern.compile("(?i).*\\.(cmd|bat)");
  private static final Pattern HOUSEKEEPING =
      Pattern.compile(
          "(?i)|echo off|rem( .*)?|::.*|goto start|:find_dp0|set dp0=%~dp0|exit /b( %errorlevel%)?"
              + "|:start|setlocal|endlocal|call :find_dp0|set PATHEXT=%PATHEXT:;\\.JS;=;%");
  private static final Pattern VOLTA = Pattern.compile("(?i)@echo off\\s+volta run %~n0 %\\*\\s*");
  private static final Pattern IF =
      Pattern.compile("(?i)if (?:exist \"([^\"]+)\"|not defined (NODE_PATH)) \\(");
  private static final Pattern SET = Pattern.compile("(?i)set \"(_prog|NODE_PATH|PATH)=([^\"]+)\"");
  private static final Pattern CALL =
      Pattern.compile("(?i)(?:endLocal & goto #_undefined_# .* & )?(.+?) +%\\*");
  private static final Pattern WORD = Pattern.compile(" *(?:\"([^\"]*)\"|([^ \"&|<>^]+))(?= |$)");
  private static final Pattern ESCAPE =
      Pattern.compile("(?i)%%|%dp0%\\\\?|%~dp0\\\\?|%(_prog|NODE_PATH|PATH)%|%");

  private final Invocation shim;
  private final Map<String, String> variables = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final List<String> words = new ArrayList<>();
  private Branch branch = Branch.NONE;

  /** Where a line stands in an IF, which cannot be nested. */
  private enum Branch {
    NONE,
    TAKEN,
    SKIPPED
  }

  private CmdShim(Invocation shim) {
    this.shim = shim;
    variables.putAll(shim.environment());
  }

  /** Returns the invocation itself unless its program is a batch file. */
  static Invocation bypass(Invocation invocation) throws IOException {
    if (!isBatchFile(invocation)) {
      return invocation;
    }
    boolean volta = VOLTA.matcher(new CmdShim(invocation).text()).matches();
    return new CmdShim(volta ? VoltaShim.target(invocation) : invocation).target();
  }

  /** By its real name, since Windows also takes "x.cmd." and short names for it. */
  private static boolean isBatchFile(Invocation invocation) throws IOException {
    if (!Files.isRegularFile(invocation.program())) {
      throw invocation.failure("there is no such file");
    }
    return Stream.of(invocation.program(), invocation.program().toRealPath())
        .anyMatch(path -> BATCH_FILE.matcher(path.toString()).matches());
  }

  private String text() throws IOException {
    if (Files.size(shim.program()) > LARGEST) {
      throw refusal();
    }
    String text = new String(Files.readAllBytes(shim.program()), UTF_8).replaceFirst("^\uFEFF", "");
    // A NUL would end the command line there, and so drop the caller's arguments.
    if (text.contains("\0")) {
      throw refusal();
    }
    return text;
  }

  private Invocation target() throws IOException {
    for (String line : text().lines().toList()) {
      read(line.strip().replaceFirst("^@", ""));
    }
    if (words.isEmpty()) {
      throw refusal();
    }
    List<String> arguments = new ArrayList<>(words.subList(1, words.size()));
    arguments.addAll(shim.arguments());
    variables.remove("_prog");
    Invocation target =
        new Invocation(locate(words.get(0)), arguments, shim.directory(), variables);
    if (isBatchFile(target)) {
      throw refusal();
    }
    return target;
  }

  private void read(String line) throws IOException {
    Matcher condition = IF.matcher(line);
    if (condition.matches() && branch == Branch.NONE) {
      boolean holds =
          condition.group(1) != null
              ? file(expand(condition.group(1))).isPresent()
              : variables.getOrDefault(condition.group(2), "").isEmpty();
      branch = holds ? Branch.TAKEN : Branch.SKIPPED;
    } else if (line.equalsIgnoreCase(") else (") && branch != Branch.NONE) {
      branch = branch == Branch.TAKEN ? Branch.SKIPPED : Branch.TAKEN;
    } else if (line.equals(")") && branch != Branch.NONE) {
      branch = Branch.NONE;
    } else if (line.endsWith("(")) {
      throw refusal();
    } else if (branch != Branch.SKIPPED && !HOUSEKEEPING.matcher(line).matches()) {
      execute(line);
    }
  }

  private void execute(String line) throws IOException {
    Matcher set = SET.matcher(line);
    Matcher call = CALL.matcher(line);
    if (set.matches() && words.isEmpty()) {
      variables.put(set.group(1), expand(set.group(2)));
    } else if (call.matches() && words.isEmpty()) {
      String rest = call.group(1);
      for (Matcher word = WORD.matcher(rest);
          word.regionStart() < rest.length();
          word.region(word.end(), rest.length())) {
        if (!word.lookingAt()) {
          throw refusal();
        }
        words.add(expand(Objects.requireNonNullElse(word.group(1), word.group(2))));
      }
    } else {
      throw refusal();
    }
  }

  /** A bare name is looked for on PATH, and nowhere else. */
  private Path locate(String name) throws IOException {
    Map<String, String> search =
        Map.of("PATH", variables.getOrDefault("PATH", ""), "PATHEXT", ".exe");
    Optional<Path> found =
        name.matches("[\\w.-]+")
            ? new ExecutableSearch(search, true)
                .find(List.of(name.replaceFirst("(?i)\\.exe$", "")), List.of())
                .executable()
            : file(name);
    return found.orElseThrow(() -> shim.failure("it starts " + name + ", which was not found"));
  }

  private static Optional<Path> file(String name) {
    return ExecutableSearch.absolute(name.replace('\\', File.separatorChar))
        .map(Path::normalize)
        .filter(Files::isRegularFile)
        .findFirst();
  }

  private String expand(String word) throws IOException {
    StringBuilder expanded = new StringBuilder();
    Matcher escape = ESCAPE.matcher(word);
    while (escape.find()) {
      // A value that is set from itself again and again would fill the memory.
      if (escape.group().equals("%") || expanded.length() > LONGEST_VALUE) {
        throw refusal();
      }
      String value =
          escape.group(1) != null
              ? variables.getOrDefault(escape.group(1), "")
              : escape.group().equals("%%")
                  ? "%"
                  : shim.program().resolveSibling("") + File.separator;
      escape.appendReplacement(expanded, Matcher.quoteReplacement(value));
    }
    return escape.appendTail(expanded).toString();
  }

  private IOException refusal() {
    return shim.failure(
        "this batch file is not a shim that only starts a program, and cmd.exe would alter the"
            + " arguments. Give the path of the program that it starts");
  }
}
