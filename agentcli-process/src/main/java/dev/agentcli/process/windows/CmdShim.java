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
 * of the arguments as commands. Only a file that does nothing else is accepted: npm's shims, and a
 * single line that ends in {@code %*}.
 */
final class CmdShim {
  private static final int LARGEST = 16 * 1024;
  private static final Pattern BATCH_FILE = Pattern.compile("(?i).*\\.(cmd|bat)");
  private static final Pattern HOUSEKEEPING =
      Pattern.compile(
          "(?i)|echo off|rem( .*)?|::.*|goto start|:find_dp0|set dp0=%~dp0|exit /b( %errorlevel%)?"
              + "|:start|setlocal|endlocal|call :find_dp0|if exist \"%dp0%[^\"]+\" \\(|\\) else \\("
              + "|\\)|set PATHEXT=%PATHEXT:;\\.JS;=;%");
  private static final Pattern INTERPRETER = Pattern.compile("(?i)set \"_prog=([^\"]+)\"");
  private static final Pattern CALL =
      Pattern.compile("(?i)(?:endLocal & goto #_undefined_# .* & )?(.+?) +%\\*");
  private static final Pattern WORD = Pattern.compile(" *(?:\"([^\"]*)\"|([^ \"&|<>^]+))(?= |$)");
  private static final Pattern ESCAPE = Pattern.compile("(?i)%%|%dp0%\\\\?|%~dp0\\\\?|%");

  private final Invocation shim;
  private final List<String> interpreters = new ArrayList<>();
  private final List<String> words = new ArrayList<>();

  private CmdShim(Invocation shim) {
    this.shim = shim;
  }

  /** Returns the invocation itself unless its program is a batch file. */
  static Invocation bypass(Invocation invocation) throws IOException {
    return isBatchFile(invocation) ? new CmdShim(invocation).target() : invocation;
  }

  /** By its real name, since Windows also takes "x.cmd." and short names for it. */
  private static boolean isBatchFile(Invocation invocation) throws IOException {
    if (!Files.isRegularFile(invocation.program())) {
      throw invocation.failure("there is no such file");
    }
    return Stream.of(invocation.program(), invocation.program().toRealPath())
        .anyMatch(path -> BATCH_FILE.matcher(path.toString()).matches());
  }

  private Invocation target() throws IOException {
    if (Files.size(shim.program()) > LARGEST) {
      throw refusal();
    }
    String text = new String(Files.readAllBytes(shim.program()), UTF_8).replaceFirst("^\uFEFF", "");
    // A NUL would end the command line there, and so drop the caller's arguments.
    if (text.contains("\0")) {
      throw refusal();
    }
    for (String line : text.lines().toList()) {
      read(line.strip().replaceFirst("^@", ""));
    }
    if (words.isEmpty()) {
      throw refusal();
    }
    List<String> arguments = new ArrayList<>();
    for (String word : words.subList(1, words.size())) {
      arguments.add(expand(word));
    }
    arguments.addAll(shim.arguments());
    Path program = locate(words.get(0).equals("%_prog%") ? interpreters : words.subList(0, 1));
    Invocation target = new Invocation(program, arguments, shim.directory(), shim.environment());
    if (isBatchFile(target)) {
      throw refusal();
    }
    return target;
  }

  private void read(String line) throws IOException {
    Matcher interpreter = INTERPRETER.matcher(line);
    Matcher call = CALL.matcher(line);
    if (interpreter.matches()) {
      interpreters.add(interpreter.group(1));
    } else if (HOUSEKEEPING.matcher(line).matches()) {
      return;
    } else if (call.matches() && words.isEmpty()) {
      String rest = call.group(1);
      for (Matcher word = WORD.matcher(rest);
          word.regionStart() < rest.length();
          word.region(word.end(), rest.length())) {
        if (!word.lookingAt()) {
          throw refusal();
        }
        words.add(Objects.requireNonNullElse(word.group(1), word.group(2)));
      }
    } else {
      throw refusal();
    }
  }

  /** The first candidate that exists. A bare name is looked for on PATH, and nowhere else. */
  private Path locate(List<String> candidates) throws IOException {
    for (String candidate : candidates) {
      String name = expand(candidate);
      Optional<Path> found;
      if (name.matches("[\\w.-]+")) {
        Map<String, String> environment = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        environment.putAll(shim.environment());
        environment.put("PATHEXT", ".exe");
        List<String> names = List.of(name.replaceFirst("(?i)\\.exe$", ""));
        found = new ExecutableSearch(environment, true).find(names, List.of()).executable();
      } else {
        found =
            ExecutableSearch.absolute(name.replace('\\', File.separatorChar))
                .map(Path::normalize)
                .filter(Files::isRegularFile)
                .findFirst();
      }
      if (found.isPresent()) {
        return found.get();
      }
    }
    throw shim.failure("it starts " + String.join(" or ", candidates) + ", which was not found");
  }

  private String expand(String word) throws IOException {
    StringBuilder expanded = new StringBuilder();
    Matcher escape = ESCAPE.matcher(word);
    while (escape.find()) {
      if (escape.group().equals("%")) {
        throw refusal();
      }
      String folder = shim.program().resolveSibling("") + File.separator;
      escape.appendReplacement(
          expanded, escape.group().equals("%%") ? "%" : Matcher.quoteReplacement(folder));
    }
    return escape.appendTail(expanded).toString();
  }

  private IOException refusal() {
    return shim.failure(
        "this batch file is not a shim that only starts a program, and cmd.exe would alter the"
            + " arguments. Give the path of the program that it starts");
  }
}
