package dev.agentcli.process.remote;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The reads of one piece of work. At its first, all that such work read last time is asked for in
 * one round trip. Only the questions are remembered, so every answer is fresh.
 */
final class ReadAhead {
  private static final int MOST_REMEMBERED = 5000;
  private static final long MOST_OF_LARGE_FILES = 16 << 20;
  static final Duration FRESH = Duration.ofSeconds(2);

  /** A request that changes nothing. */
  record Question(String word, Path path, List<Long> numbers) {
    Question(String word, Path path) {
      this(word, path, List.of());
    }

    /** How much it asks for, if it reads on past a file's first piece. */
    long furtherBytes() {
      return numbers.isEmpty() || numbers.get(0) == 0 ? 0 : numbers.get(1);
    }

    Link.Pending ask(Link link) {
      List<Object> fields = new ArrayList<>();
      fields.add(path);
      fields.addAll(numbers);
      return link.ask(word, fields);
    }
  }

  /** What a piece of work read, in its directory and elsewhere. */
  record Memory(Path directory, List<Question> questions) {
    /** Work in another directory is likely to read the same names there. */
    List<Question> in(Path other) {
      return questions.stream()
          .map(
              each ->
                  each.path.startsWith(directory) && !directory.equals(other)
                      ? new Question(
                          each.word, other.resolve(directory.relativize(each.path)), each.numbers)
                      : each)
          .toList();
    }
  }

  private final List<Question> expected;
  private final Set<Question> asked = new LinkedHashSet<>();
  private final Map<Question, Link.Pending> answers = new HashMap<>();
  private volatile boolean stale = true;
  private long fetched;
  private long furtherBytes;

  ReadAhead(List<Question> expected) {
    this.expected = expected;
  }

  /** Something may have changed the files. */
  void invalidate() {
    stale = true;
  }

  Link.Pending ask(Link link, Question question) {
    if (stale || System.nanoTime() - fetched > FRESH.toNanos()) {
      stale = false;
      fetched = System.nanoTime();
      answers.clear();
      expected.stream()
          .filter(each -> !asked.contains(each))
          .forEach(each -> answers.put(each, each.ask(link)));
    }
    furtherBytes += asked.contains(question) ? 0 : question.furtherBytes();
    if (asked.size() >= MOST_REMEMBERED
        || (question.furtherBytes() > 0 && furtherBytes > MOST_OF_LARGE_FILES)) {
      return answers.containsKey(question) ? answers.get(question) : question.ask(link);
    }
    asked.add(question);
    return answers.computeIfAbsent(question, each -> each.ask(link));
  }

  Memory memory(Path directory) {
    return new Memory(directory, List.copyOf(asked));
  }
}
