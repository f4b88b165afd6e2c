package dev.agentcli.integrations.boot;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import java.io.File;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** The properties under {@code agent}. One that is misspelt stops the application's start. */
@ConfigurationProperties(prefix = "agent", ignoreUnknownFields = false)
public record AgentProperties(
    @DefaultValue("claude") String engine,
    @DefaultValue(".") File directory,
    @DefaultValue("read-only") Access access,
    @Nullable File executable,
    @Nullable String model,
    @Nullable Duration timeout,
    @DefaultValue Map<String, String> environment) {

  Agent.Builder builder() {
    Agent.Builder agent =
        Agent.builder(engine).directory(directory.toPath()).access(access).environment(environment);
    Optional.ofNullable(executable).map(File::toPath).ifPresent(agent::executable);
    Optional.ofNullable(model).ifPresent(agent::model);
    Optional.ofNullable(timeout).ifPresent(agent::timeout);
    return agent;
  }

  /** Without the environment, which may hold a key. */
  @Override
  public String toString() {
    return "AgentProperties[" + engine + ", " + access + ", " + directory + "]";
  }
}
