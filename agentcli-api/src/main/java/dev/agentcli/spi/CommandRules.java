package dev.agentcli.spi;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;

/**
 * The deny rules of the user and the repository, as they bind commands. The tests run on any
 * thread. A test of paths must go by the path alone: its answers are kept, also for a later test
 * that equals it.
 *
 * @param unreadable each is asked about every path in the directories; a folder stands for all in
 *     it
 * @param unwritable likewise
 * @param named paths to ask about too: those outside the directories, and those that do not exist
 * @param forbidden each is asked about a command line, and about every command in it
 */
public record CommandRules(
    List<Predicate<Path>> unreadable,
    List<Predicate<Path>> unwritable,
    List<Path> named,
    List<Predicate<String>> forbidden) {
  public static final CommandRules NONE =
      new CommandRules(List.of(), List.of(), List.of(), List.of());

  public CommandRules {
    unreadable = List.copyOf(unreadable);
    unwritable = List.copyOf(unwritable);
    named = List.copyOf(named);
    forbidden = List.copyOf(forbidden);
  }
}
