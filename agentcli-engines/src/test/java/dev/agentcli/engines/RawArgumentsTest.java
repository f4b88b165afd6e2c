package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.Failure;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RawArguments;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RawArgumentsTest implements Engine {
  private final List<String> passed = new ArrayList<>();
  @TempDir Path directory;

  @Override
  public Descriptor descriptor() {
    return Descriptor.of("acme", "Acme", "acme");
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    return new Installation(
        executable, "1", Set.of(), Set.of(Capability.READ_ONLY, Capability.ARGUMENTS));
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    passed.addAll(RawArguments.of(new Plan(request, installation, probes), "--allow-all", "-y"));
    return new Launch.Fail(Failure.of(Failure.Kind.CLI_ERROR, "Only planned"));
  }

  private Agent.Builder agent() {
    Path java = Path.of(ProcessHandle.current().info().command().orElseThrow());
    return Agent.builder(this).executable(java).directory(directory);
  }

  @ParameterizedTest
  @CsvSource({
    "--allow-all, --allow-all",
    "--allow-all=hidden, --allow-all",
    "--allowAll, --allow-all",
    "--no-allow-all, --allow-all",
    "-y, -y",
    "-yhidden, -y",
    "-dy, -y",
    "--y=hidden, -y",
    "--, --"
  })
  void aRefusedFlagIsNamedInEverySpellingAndItsValueIsNot(String argument, String name) {
    assertThatThrownBy(agent().arguments("--fine", argument).build()::check)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining("The argument " + name + " would")
        .hasMessageNotContaining("hidden");
  }

  @Test
  void theOthersPassAsTheyAreAndInOrder() {
    agent().arguments("--allow-all-but", "yes $(id)").arguments("-d", "-x=y", "").build().check();

    assertThat(passed).containsExactly("--allow-all-but", "yes $(id)", "-d", "-x=y", "");
  }
}
