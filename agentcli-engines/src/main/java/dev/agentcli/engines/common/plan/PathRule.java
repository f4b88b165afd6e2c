package dev.agentcli.engines.common.plan;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;

/**
 * A test of paths for {@link dev.agentcli.spi.CommandRules} that equals one made from the same
 * sources, so that a later turn need not ask it about every file again.
 *
 * @param sources all that the test's answers depend on
 */
public record PathRule(List<?> sources, Predicate<Path> rule) implements Predicate<Path> {
  @Override
  public boolean test(Path path) {
    return rule.test(path);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof PathRule that && sources.equals(that.sources);
  }

  @Override
  public int hashCode() {
    return sources.hashCode();
  }
}
