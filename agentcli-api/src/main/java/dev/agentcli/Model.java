package dev.agentcli;

import java.util.List;

/**
 * A model that a CLI offers.
 *
 * @param id what to pass to {@link Agent.Builder#model}
 * @param efforts what {@link Agent.Builder#effort} may be with it; empty where the CLI lists none
 */
public record Model(String id, String displayName, List<String> efforts) {
  public Model {
    efforts = List.copyOf(efforts);
  }
}
