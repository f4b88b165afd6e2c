package dev.agentcli.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.spi.Engine;
import dev.agentcli.testkit.AcmeEngine.Flaw;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class EngineContractTest {
  @ParameterizedTest
  @EnumSource(Flaw.class)
  void eachFlawBreaksItsRuleAndNoOther(Flaw flaw) {
    List<String> broken = new ArrayList<>();
    for (DynamicTest rule :
        contract(flaw, AcmeEngine.ANSWER, AcmeEngine.ERROR).engineContract().toList()) {
      try {
        rule.getExecutable().execute();
      } catch (Throwable e) {
        assertThat(e)
            .isInstanceOf(AssertionError.class)
            .hasMessageStartingWith(rule.getDisplayName());
        broken.add(rule.getDisplayName().split(":", 2)[0]);
      }
    }

    assertThat(broken).isEqualTo(flaw == Flaw.NONE ? List.of() : List.of("Rule " + flaw.rule));
  }

  @Test
  void everyRuleHasAFlawAndIsDocumented() throws IOException {
    List<DynamicTest> rules = contract(Flaw.NONE, AcmeEngine.ANSWER).engineContract().toList();
    String page = Files.readString(Path.of("../docs/engine-contract.md"));

    assertThat(Stream.of(Flaw.values()).map(flaw -> flaw.rule))
        .containsAll(IntStream.rangeClosed(1, rules.size()).boxed().toList());
    assertThat(rules)
        .allSatisfy(
            rule ->
                assertThat(page)
                    .contains(rule.getDisplayName().replaceAll("Rule (\\d+):", "| $1 |")));
  }

  @Test
  void failuresAloneProveNothing() {
    assertThatThrownBy(() -> contract(Flaw.NONE, AcmeEngine.ERROR).engineContract())
        .hasMessageContaining("COMPLETED");
  }

  private static EngineContract contract(Flaw flaw, String... fixtures) {
    return new EngineContract() {
      @Override
      protected Engine engine() {
        return new AcmeEngine(flaw);
      }

      @Override
      protected List<Fixture> recordings() {
        return Stream.of(fixtures).map(Fixture::parse).toList();
      }
    };
  }
}
