package dev.agentcli.engines.common.inspect;

import dev.agentcli.AgentException;
import dev.agentcli.Json;
import dev.agentcli.spi.Probes;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads what a probe printed. */
public final class Outputs {
  private static final int QUOTED = 600;

  private Outputs() {}

  /**
   * The JSON that a probe printed, after any lines of noise.
   *
   * @param purpose completes "Could not ..."
   */
  public static Json json(Probes.Output output, String purpose) {
    Json json = json(output);
    if (!output.status().isSuccess() || !json.exists()) {
      throw failure(output, purpose);
    }
    return json;
  }

  /** The JSON that a probe printed whatever its exit status, or {@link Json#MISSING}. */
  public static Json json(Probes.Output output) {
    Matcher start =
        Pattern.compile("^(\\{|\\[\\s*[\\[{\\]\"])", Pattern.MULTILINE).matcher(output.stdout());
    return start.find() ? Json.parse(output.stdout().substring(start.start())) : Json.MISSING;
  }

  public static AgentException failure(Probes.Output output, String purpose) {
    return new AgentException("Could not " + purpose + ": the CLI " + describe(output));
  }

  /** Only stderr is quoted, since stdout may be configuration with keys in it. */
  static String describe(Probes.Output output) {
    String said = output.stderr().strip();
    return "ended with " + output.status() + (said.isEmpty() ? "" : " and said: " + start(said));
  }

  /** Whole words only, since the loop could not mask half a secret. */
  private static String start(String text) {
    return text.length() <= QUOTED
        ? text
        : text.substring(0, text.lastIndexOf(' ', QUOTED) + 1) + "…";
  }
}
