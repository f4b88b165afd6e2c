package dev.agentcli.engines.gemini;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The one {@code .env} file that Gemini CLI loads: the first from its directory upwards. */
final class GeminiVariables {
  /** The grammar of the dotenv package, which Gemini CLI reads the file with. */
  private static final Pattern ASSIGNMENT =
      Pattern.compile(
          "(?mU)^[\\h\\f\\x0B\\uFEFF]*+(?:export\\s++)?([\\w.-]++)(?:\\s*+=|:\\s)"
              + "(?:\\s*+([\"'`])((?s:.*?))\\2(?=\\h*(?:#|$))|([^#\\r\\n]*+))");

  /** What says who answers: the account, the endpoint, the model and the way there. */
  private static final Pattern ACCOUNT =
      Pattern.compile(
          "GOOGLE_(?!EXTERNAL_ACCOUNT)\\w+|GEMINI_(API_KEY\\w*|MODEL|CLI_CUSTOM_HEADERS)"
              + "|(?i:(https?|no|all)_proxy)");

  /** What steers Gemini CLI, or has the programs that it starts load code. */
  private static final Pattern ACTIVE =
      Pattern.compile(
          "(?i)(GEMINI|GOOGLE_EXTERNAL|SANDBOX|SEATBELT|OPENSSL_|LD_|DYLD_|GCONV_|GIT_|BASH|RIPGREP_|GREP_|XDG_).*"
              + "|NODE_(?!ENV$|EXTRA_CA|VERSION$).*|PATH(EXT)?|HOME|ENV|SHELL(OPTS)?|PS4|COMSPEC|(T|TE)MP(DIR)?|VITEST");

  private static final Pattern CREDENTIAL = Pattern.compile(".*_(KEY|TOKEN|HEADERS)");

  /** What Gemini CLI takes from the file even in a folder that it does not trust. */
  private static final List<String> ALWAYS_TAKEN =
      List.of("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION");

  private final Map<String, String> environment;

  /** The file that is loaded in a trusted folder, if it is a project's and not the user's. */
  private final Optional<Path> projectFile;

  private final boolean projectDecides;
  private final Map<String, String> saved;

  GeminiVariables(Plan plan, GeminiSettings settings) {
    Probes probes = plan.probes();
    Request request = plan.request();
    environment = probes.environment();
    boolean skipsPlain =
        GeminiSettings.value(settings.own(), "advanced.ignoreLocalEnv").equals(Json.of(true));
    projectFile =
        Locations.upwards(request.directory()).stream()
            .takeWhile(
                folder -> !settings.isHome(folder) || filesIn(folder, false, probes).isEmpty())
            .flatMap(folder -> filesIn(folder, skipsPlain, probes).stream())
            .findFirst();
    projectDecides =
        projectFile.isPresent()
            && !GeminiSettings.isUnknowable(projectFile.get(), probes)
            && !request.isUntrusted()
            && (request.access() == Access.FULL || settings.isTrustedByUser());
    saved =
        projectFile
            .filter(file -> projectDecides)
            .or(() -> filesIn(settings.home(), false, probes).stream().findFirst())
            .flatMap(probes::read)
            .map(GeminiVariables::parse)
            .orElseGet(HashMap::new);
    saved.keySet().removeAll(environment.keySet());
    saved.forEach(
        (name, value) -> {
          if (CREDENTIAL.matcher(name).matches()) {
            probes.secret(name, value);
          }
        });
  }

  private static List<Path> filesIn(Path folder, boolean skipsPlain, Probes probes) {
    return Stream.of(folder.resolve(".gemini/.env"), folder.resolve(".env"))
        .limit(skipsPlain ? 1 : 2)
        .filter(file -> probes.realPath(file).isPresent())
        .toList();
  }

  private static Map<String, String> parse(String text) {
    Map<String, String> variables = new HashMap<>();
    ASSIGNMENT
        .matcher(text)
        .results()
        .forEach(
            line ->
                variables.put(
                    line.group(1), line.group(3) != null ? line.group(3) : line.group(4).strip()));
    return variables;
  }

  /** A variable's value in the environment or else in the file that counts; or "". */
  String get(String name) {
    return environment.getOrDefault(name, saved.getOrDefault(name, ""));
  }

  /** A project's file that Gemini CLI must not load at a confined level. */
  Optional<Path> unsafeFile() {
    return projectFile.filter(
        file ->
            !projectDecides
                || saved.keySet().stream()
                    .anyMatch(
                        name ->
                            ACTIVE.matcher(name).matches() && !ACCOUNT.matcher(name).matches()));
  }

  /** For a process that does not trust its folder, and so would pick the wrong file or none. */
  void passOn(Command.Builder command) {
    ALWAYS_TAKEN.stream()
        .filter(name -> !environment.containsKey(name))
        .forEach(name -> command.variable(name, ""));
    saved.forEach(
        (name, value) -> {
          if (ACCOUNT.matcher(name).matches()) {
            command.variable(name, value);
          }
        });
  }
}
