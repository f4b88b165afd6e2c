package dev.agentcli.engines.common.plan;

import dev.agentcli.Json;
import java.util.Optional;

/** Asks for an answer's form where a CLI has no flag that takes this schema. */
public final class Schemas {
  private Schemas() {}

  /** The prompt, and after it the request's schema if it has one. */
  public static String inPrompt(String prompt, Optional<Json> schema) {
    return schema
        .map(
            form ->
                prompt
                    + "\n\nMake your final message one JSON value and nothing else. It must be valid against this JSON Schema:\n"
                    + form)
        .orElse(prompt);
  }
}
