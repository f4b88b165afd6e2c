package com.example.review;

import dev.agentcli.Agent;
import dev.agentcli.Failure;
import dev.agentcli.TurnResult;
import java.nio.file.Path;
import java.util.Map;

/** Has Claude Code review a file, and tries once more where that can help. */
public final class ReviewService {
  private final Agent agent;

  public ReviewService(Path executable, Map<String, String> environment) {
    agent = Agent.builder("claude").executable(executable).environment(environment).build();
  }

  public String review(Path repository, String file) {
    String prompt = "Review " + file;
    TurnResult result = agent.in(repository).run(prompt);
    if (result.failure().filter(Failure::retryable).isPresent()) {
      result = agent.in(repository).run(prompt);
    }
    return comment(result);
  }

  static String comment(TurnResult result) {
    return result.isCompleted()
        ? result.text()
        : "No review: " + result.failure().map(Failure::message).orElse(result.outcome().name());
  }
}
