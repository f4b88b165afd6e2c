package dev.agentcli.spi;

import dev.agentcli.Json;
import java.util.Optional;

/** Puts into a prompt what a CLI has no channel for, and keeps the prompt from being a command. */
public final class PromptText {
  private static final char WORD_JOINER = '\u2060';

  private PromptText() {}

  /** The prompt, and after it a request for an answer of this form, if there is one. */
  public static String withSchema(String prompt, Optional<Json> schema) {
    return schema
        .map(
            form ->
                prompt
                    + "\n\nMake your final message one JSON value and nothing else. It must be valid against this JSON Schema:\n"
                    + form)
        .orElse(prompt);
  }

  /** The prompt, and ahead of it the instructions, unless they are "". */
  public static String withInstructions(String prompt, String instructions) {
    return instructions.isEmpty()
        ? prompt
        : "<instructions>\n" + instructions + "\n</instructions>\n\n" + prompt;
  }

  /**
   * The prompt, after an invisible U+2060 if the CLI would otherwise run it as a command.
   *
   * @param commandMarks the characters that start the CLI's commands, such as "/"
   */
  public static String escaped(String prompt, String commandMarks) {
    // CLIs trim a prompt before they look for a command, and a word joiner is no white space.
    boolean isCommand =
        prompt
            .codePoints()
            .dropWhile(c -> Character.isWhitespace(c) || Character.isSpaceChar(c) || c == 0xFEFF)
            .limit(1)
            .anyMatch(c -> commandMarks.indexOf(c) >= 0);
    return isCommand ? WORD_JOINER + prompt : prompt;
  }
}
