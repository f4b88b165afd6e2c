package com.example.outside;

import dev.agentcli.Agent;
import dev.agentcli.TypedResult;
import java.nio.file.Path;
import java.util.List;

/** Runs one turn with a typed answer, which needs every library that agentcli brings. */
public final class Main {
  record Review(boolean approved, List<String> remarks) {}

  private Main() {}

  /** Takes the path of Codex and a directory. */
  public static void main(String[] args) {
    Agent agent =
        Agent.builder("codex").executable(Path.of(args[0])).directory(Path.of(args[1])).build();
    TypedResult<Review> result = agent.run("Review the change", Review.class);
    System.out.println(result.value() + " " + result.cleanup());
  }
}
