package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.spi.PromptText;
import dev.agentcli.spi.Request;
import java.util.Optional;

/**
 * What a turn sends to the model.
 *
 * @param schema for the provider to enforce; one that it would reject is in the text instead
 */
record CodexInput(String text, Optional<Json> schema) {
  private static final int MAX_LENGTH = 1 << 20;

  /** The request's prompt, after these instructions. */
  static CodexInput of(Request request, String instructions) {
    Optional<Json> strict = request.schema().flatMap(StrictSchema::of);
    String text = request.command().map(name -> "$" + name + " ").orElse("") + request.prompt();
    String prompt = strict.isPresent() ? text : PromptText.withSchema(text, request.schema());
    return new CodexInput(PromptText.withInstructions(prompt, instructions), strict);
  }

  /** A process's first prompt. A thread that exists takes instructions only with that. */
  static CodexInput ofFirstTurn(Request request) {
    return of(request, request.session().isPresent() ? request.instructions().orElse("") : "");
  }

  /** This input, unless Codex would reject it. */
  CodexInput checked() {
    if (text.codePointCount(0, text.length()) > MAX_LENGTH) {
      throw new RequestRefusedException(
          "The prompt and instructions are over Codex's limit of 1,048,576 characters. Put the bulk in a file");
    }
    return this;
  }

  @Override
  public String toString() {
    return "CodexInput[" + text.length() + " characters]";
  }
}
