package dev.agentcli.process.remote;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** What a supervisor says of its machine when a link opens. */
record FarSystem(String architecture, Path temporary, Path home, Map<String, String> environment) {
  static FarSystem of(Frame hello) {
    Map<String, String> environment = new HashMap<>();
    for (int i = 3; i + 1 < hello.fields().size(); i += 2) {
      environment.put(hello.text(i), hello.text(i + 1));
    }
    return new FarSystem(hello.text(0), hello.path(1), hello.path(2), Map.copyOf(environment));
  }

  /** Without the variables, which may hold secrets. */
  @Override
  public String toString() {
    return architecture;
  }
}
