package dev.agentcli.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Json;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import dev.agentcli.testkit.AcmeEngine.Flaw;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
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
  void afterABrokenRecordTheCliStillAnswersOnlyOnceItIsAsked() throws Throwable {
    String fixture =
        """
        {"fixture":1,"engine":"acme","origin":"authored","outcome":"COMPLETED","text":"Hello"}
        {"probe":["--version"]}
        {"out":"1.0\\n"}
        {"exit":0}
        {"turn":["run","--no-write"]}
        {"out":{"type":"greeting"}}
        {"in":{"type":"user","text":"Hi"}}
        {"out":{"type":"text","text":"Hello"}}
        {"exit":0}
        """;

    contract(new AcmeEngine(Flaw.NONE, SlowToAsk::new), fixture)
        .engineContract()
        .filter(rule -> rule.getDisplayName().startsWith("Rule 8:"))
        .findFirst()
        .orElseThrow()
        .getExecutable()
        .execute();
  }

  /** Takes what comes before its prompt for history, as an ACP client does. */
  private static final class SlowToAsk implements Protocol {
    private boolean asked;
    private String answer = "";

    @Override
    public void begin(Request request, Out out) {
      out.after(
          Duration.ofMillis(100),
          later -> {
            asked = true;
            later.send(Json.object("type", "user", "text", request.prompt()) + "\n");
          });
    }

    @Override
    public void record(Json record, Out out) {
      answer += asked ? record.string("text") : "";
    }

    @Override
    public boolean lost(Loss loss, Out out) {
      return !loss.start().startsWith("{\"type\":\"g");
    }

    @Override
    public Verdict exited(Exit exit, Out out) {
      return Verdict.completed(answer);
    }
  }

  @Test
  void failuresAloneProveNothing() {
    assertThatThrownBy(() -> contract(Flaw.NONE, AcmeEngine.ERROR).engineContract())
        .hasMessageContaining("COMPLETED");
  }

  private static EngineContract contract(Flaw flaw, String... fixtures) {
    return contract(new AcmeEngine(flaw), fixtures);
  }

  private static EngineContract contract(Engine engine, String... fixtures) {
    return new EngineContract() {
      @Override
      protected Engine engine() {
        return engine;
      }

      @Override
      protected List<Fixture> recordings() {
        return Stream.of(fixtures).map(Fixture::parse).toList();
      }
    };
  }
}
