package dev.agentcli.cli;

import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A line of the person's: one of the chat's commands with the rest of the line, or a prompt. */
record ChatLine(Kind kind, String text) {
  enum Kind {
    PROMPT("", ""),
    PLAN("TEXT", "asks for a plan, and changes nothing"),
    COMMANDS("", "lists the agent's commands and skills"),
    RUN("NAME [ARGUMENTS]", "runs one of them"),
    COMPACT("", "replaces the context by a summary"),
    MODEL("M", "changes the model"),
    EFFORT("E", "changes the effort"),
    ACCESS("LEVEL", "changes the access level"),
    SESSIONS("", "reopens a past session of this directory"),
    ENGINE("ID", "starts a new chat on that engine"),
    HELP("", "shows this list"),
    QUIT("", "leaves, as Ctrl-D does");

    private final String argument;
    private final String effect;

    Kind(String argument, String effect) {
      this.argument = argument;
      this.effect = effect;
    }

    private String word() {
      return "/" + AgentOptions.spelling(this);
    }
  }

  static ChatLine of(String line) {
    String[] words = line.strip().split("\\s+", 2);
    return commands()
        .filter(kind -> kind.word().equals(words[0]))
        .filter(kind -> words.length == 1 || !kind.argument.isEmpty())
        .findFirst()
        .map(kind -> new ChatLine(kind, words.length == 1 ? "" : words[1]))
        .orElse(new ChatLine(Kind.PROMPT, line));
  }

  static String help() {
    return commands()
        .map(kind -> "%-23s%s".formatted(kind.word() + " " + kind.argument, kind.effect))
        .collect(Collectors.joining("\n"));
  }

  private static Stream<Kind> commands() {
    return Stream.of(Kind.values()).filter(kind -> kind != Kind.PROMPT);
  }

  /** Refuses a command that lacks its argument. */
  void check() {
    if (text.isEmpty() && !kind.argument.isEmpty()) {
      throw new IllegalArgumentException("Type " + kind.word() + " " + kind.argument);
    }
  }

  boolean isPrompt() {
    return kind == Kind.PROMPT;
  }
}
