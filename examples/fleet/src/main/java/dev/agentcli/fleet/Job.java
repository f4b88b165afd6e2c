package dev.agentcli.fleet;

/** One repository, as a path that every worker has, and the engine that works on it. */
public record Job(String repository, String engine) {
  String name() {
    return repository.substring(
        Math.max(repository.lastIndexOf('/'), repository.lastIndexOf('\\')) + 1);
  }
}
