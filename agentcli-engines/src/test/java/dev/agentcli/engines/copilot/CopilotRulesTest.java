package dev.agentcli.engines.copilot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.Failure;
import dev.agentcli.engines.common.plan.PermissionRules;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The settings are authored from GitHub's reference. */
class CopilotRulesTest implements Engine {
  private static final String MACHINE =
      "\uFEFF{\r\n\"permissions\": {\"deny\": [\"Read(/keys/**)\", \"Read(!keys)\","
          + " \"PowerShell(del *)\", \"Domain(example.org)\"]}}\r\n";

  @TempDir Path temporary;
  private PermissionRules rules;

  @Override
  public Descriptor descriptor() {
    return Descriptor.of("acme", "Acme", "acme");
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    return new Installation(executable, "1", Set.of(), Set.of(Capability.READ_ONLY));
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    Object managed =
        Proxy.newProxyInstance(
            Probes.class.getClassLoader(),
            new Class<?>[] {Probes.class},
            (proxy, method, arguments) ->
                method.getName().equals("readBytes")
                        && ((Path) arguments[0]).endsWith("managed-settings.json")
                    ? Optional.of(MACHINE.getBytes(UTF_8))
                    : method.invoke(probes, arguments));
    rules = CopilotRules.of(new Plan(request, installation, (Probes) managed));
    return new Launch.Fail(Failure.of(Failure.Kind.CLI_ERROR, "Only planned"));
  }

  @Test
  void theMachinesRulesAndEachAccountsAddUp() throws IOException {
    Path root = Files.createDirectories(temporary.toRealPath().resolve("repo [1]"));
    Files.writeString(root.resolve(".git"), "gitdir: elsewhere");
    Path directory = Files.createDirectory(root.resolve("module"));
    Path cache = Files.createDirectories(temporary.resolve("cache/managed-settings"));
    String cached = "// A comment\n{\"response\": {\"permissions\": {\"%s\": [\"%s\"]}}}";
    Files.writeString(cache.resolve("a.json"), cached.formatted("ask", "Write(./pom.xml)"));
    Files.writeString(cache.resolve("b.json"), cached.formatted("deny", "Read(**/*.pem)"));

    Agent.builder(this)
        .executable(Path.of(ProcessHandle.current().info().command().orElseThrow()))
        .environment("COPILOT_CACHE_HOME", cache.getParent().toString())
        .directory(directory)
        .build()
        .run("Go");

    assertThat(rules.guardsReading(root.resolve("keys/a"))).isTrue();
    assertThat(rules.guardsReading(directory.resolve("keys/a"))).isTrue();
    assertThat(rules.guardsReading(directory.resolve("src/keys/a"))).isFalse();
    assertThat(rules.guardsReading(root.resolve("other/a.pem"))).isTrue();
    assertThat(rules.guardsReading(directory.resolve("pom.xml"))).isFalse();
    assertThat(rules.guardsWriting(directory.resolve("pom.xml"))).isTrue();
    assertThat(rules.forCommands().forbidden())
        .singleElement()
        .matches(rule -> rule.test("del a") && !rule.test("delta"));
  }
}
