package dev.agentcli.engines.gemini;

import dev.agentcli.Access;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Request;
import java.util.List;
import java.util.function.Function;

/**
 * Which kind of sign-in answers. Over ACP, Gemini CLI looks only at its settings, and not at the
 * variables that choose one in a terminal.
 */
final class GeminiSignIn {
  private static final String SELECTED = "security.auth.selectedType";
  private static final String GOOGLE = "oauth-personal";
  private static final String KEY = "gemini-api-key";
  private static final String VERTEX = "vertex-ai";
  private static final String GATEWAY = "gateway";

  private final String type;
  private final boolean overrides;

  /** Whether Gemini CLI would take another kind if it were not told. */
  private final boolean differs;

  GeminiSignIn(Plan plan, GeminiSettings settings, GeminiVariables variables) {
    Request request = plan.request();
    boolean repositoryCounts =
        request.access() == Access.FULL
            || (request.access() == Access.AS_CONFIGURED && settings.isTrustedByUser());
    List<GeminiSettings.Layer> layers = repositoryCounts ? settings.all() : settings.own();
    String selected = GeminiSettings.value(layers, SELECTED).string();
    String byVariable = chosenBy(variables::get);
    String byHost = chosenBy(name -> request.variables().getOrDefault(name, ""));
    // A key and a gateway go together, and Vertex by variable outranks both, as in a terminal.
    boolean hostDisagrees =
        !byHost.isEmpty() && !byHost.equals(selected) && !(takesKey(byHost) && takesKey(selected));
    type = selected.isEmpty() ? byVariable : hostDisagrees ? byHost : selected;
    overrides = !type.equals(selected);
    differs = overrides && !(selected.isEmpty() && takesKey(type));

    String enforced = GeminiSettings.value(layers, "security.auth.enforcedType").string();
    if (!enforced.isEmpty() && !enforced.equals(type)) {
      throw refusal("its settings enforce '" + enforced + "'. Sign in that way");
    }
    for (GeminiSettings.Layer higher : List.of(settings.administrator(), settings.repository())) {
      if (differs && layers.contains(higher) && higher.get(SELECTED).exists()) {
        throw refusal(PathText.of(higher.file()) + " selects another. Remove one of the two");
      }
    }
    if (differs && !GeminiEngine.isRecent(plan.installation())) {
      throw refusal("choosing it by variable needs version 0.72.0. Update it, or set " + SELECTED);
    }
  }

  private static String chosenBy(Function<String, String> variables) {
    if (variables.apply("GOOGLE_GENAI_USE_GCA").equals("true")) {
      return GOOGLE;
    } else if (variables.apply("GOOGLE_GENAI_USE_VERTEXAI").equals("true")) {
      return VERTEX;
    } else if (!variables.apply("GOOGLE_GEMINI_BASE_URL").isEmpty()) {
      return GATEWAY;
    }
    return variables.apply("GEMINI_API_KEY").isEmpty() ? "" : KEY;
  }

  private static boolean takesKey(String type) {
    return type.equals(KEY) || type.equals(GATEWAY);
  }

  private RequestRefusedException refusal(String cause) {
    return new RequestRefusedException(
        "Gemini CLI cannot use the sign-in '%s': %s".formatted(type, cause));
  }

  void apply(Command.Builder command) {
    // A login that no longer holds then shows on stderr, and opens no browser.
    command.variable("NO_BROWSER", "true");
    if (overrides) {
      command.variable("GEMINI_CLI_AUTH_OVERRIDE", type);
    }
  }

  /**
   * Whether a new session must be loaded before it is used. It may have missed the override, which
   * Gemini CLI forgets ten seconds after its start, but a loaded one always has it.
   */
  boolean needsReload() {
    return differs;
  }

  /** Whether it is a Google account, whose models and rules come from Google's service. */
  boolean isAccount() {
    return !type.isEmpty() && !takesKey(type) && !type.equals(VERTEX);
  }
}
