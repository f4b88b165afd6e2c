package dev.agentcli.testkit;

import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.agentcli.Agent;
import dev.agentcli.AgentException;
import dev.agentcli.Capability;
import dev.agentcli.Json;
import dev.agentcli.spi.Engine;
import dev.agentcli.testkit.internal.Folders;
import dev.agentcli.testkit.internal.contract.Bench;
import dev.agentcli.testkit.internal.contract.LaunchRules;
import dev.agentcli.testkit.internal.contract.StreamRules;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * The rules that every engine keeps, as JUnit 5 tests. They run the engine through the real turn
 * loop on its own recordings, which they cut, split and pollute. No process is started.
 *
 * <pre>{@code
 * class AcmeContractTest extends EngineContract {
 *   protected Engine engine() { return new AcmeEngine(); }
 *   protected List<Fixture> recordings() { return List.of(Fixture.read(answer), Fixture.read(error)); }
 * }
 * }</pre>
 */
public abstract class EngineContract {
  private record Rule(String title, BiConsumer<LaunchRules, StreamRules> check) {}

  // A rule's number is its place here, so add at the end.
  private static final List<Rule> RULES =
      List.of(
          launch(
              "The descriptor names the engine and its executable", LaunchRules::describesItself),
          stream("A recording gives its recorded verdict", StreamRules::givesTheRecordedVerdict),
          stream("The same bytes give the same events, however split", StreamRules::keepsNoState),
          stream("An unknown record changes no verdict", StreamRules::ignoresUnknownRecords),
          stream("An unknown record is passed on", StreamRules::passesOnUnknownRecords),
          stream("Noise changes no verdict", StreamRules::ignoresNoise),
          stream("A stream that is cut is never completed", StreamRules::needsEvidence),
          stream("A broken record never gives a wrong answer", StreamRules::noticesLostRecords),
          stream("No record makes the protocol throw", StreamRules::neverThrows),
          stream("The model's text decides no verdict", StreamRules::neverJudgesByTheModelsText),
          launch("The prompt and the instructions stay private", LaunchRules::keepsTextPrivate),
          launch("The CLI works in the request's directory", LaunchRules::namesTheDirectory),
          launch("What is offered is passed on or refused", LaunchRules::honoursItsCapabilities),
          launch("A session that is named can be resumed", LaunchRules::resumes),
          launch(
              "Servers reach the CLI, with no secret in an argument",
              LaunchRules::passesServersAndKeepsTheirSecrets),
          launch("Raw arguments reach the CLI", LaunchRules::passesRawArguments),
          launch("A prompt that looks like a command stays text", LaunchRules::escapesCommands));

  protected EngineContract() {}

  protected abstract Engine engine();

  /**
   * Turns that start a new session. At least one completes; one with a tool call and one that fails
   * make the rules stronger.
   */
  protected abstract List<Fixture> recordings();

  /**
   * Whether the CLI may end a finished turn with this record, though in a recording more follows.
   * By default only a recording's last record is evidence of a finish.
   */
  protected boolean mayEndTurn(Json record) {
    return false;
  }

  /** Sets the options under which the engine speaks the recordings' protocol, if it has several. */
  protected Agent.Builder configure(Agent.Builder builder) {
    return builder;
  }

  /** Whether the engine honours this without telling the CLI, as by answering its requests. */
  protected boolean keepsItself(Capability capability) {
    return false;
  }

  /**
   * Whether the CLI, as this engine drives it, gives its model a prompt such as "/clear" as it is.
   * If not, the engine must escape it. {@link AccessCheck} shows which, on the real CLI.
   */
  protected boolean takesCommandsAsText() {
    return false;
  }

  /** One test for each rule, named "Rule 1: ...". */
  @TestFactory
  public final Stream<DynamicTest> engineContract() {
    List<Fixture> recordings = List.copyOf(recordings());
    if (recordings.stream()
        .noneMatch(f -> f.recording.header().string("outcome").equals("COMPLETED"))) {
      throw new IllegalStateException("The contract needs a recording whose outcome is COMPLETED");
    }
    Engine engine = engine();
    return IntStream.range(0, RULES.size())
        .mapToObj(
            index -> {
              String name = "Rule " + (index + 1) + ": " + RULES.get(index).title();
              return dynamicTest(
                  name,
                  () -> {
                    for (Fixture fixture : recordings) {
                      check(name, RULES.get(index), engine, fixture);
                    }
                  });
            });
  }

  private void check(String name, Rule rule, Engine engine, Fixture fixture) throws IOException {
    Path folder = Folders.create("agentcli-contract-");
    try {
      Bench bench = new Bench(engine, fixture.recording, this::configure, folder);
      rule.check()
          .accept(
              new LaunchRules(bench, this::keepsItself, takesCommandsAsText()),
              new StreamRules(bench, this::mayEndTurn));
    } catch (AssertionError | AgentException e) {
      throw new AssertionError(name + ". " + e.getMessage() + "\nin " + fixture, e);
    } finally {
      Folders.delete(folder);
    }
  }

  private static Rule launch(String title, Consumer<LaunchRules> check) {
    return new Rule(title, (launch, stream) -> check.accept(launch));
  }

  private static Rule stream(String title, Consumer<StreamRules> check) {
    return new Rule(title, (launch, stream) -> check.accept(stream));
  }
}
