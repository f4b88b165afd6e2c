package dev.agentcli.engines.common.plan;

import dev.agentcli.Capability;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.spi.Launch;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One way to drive a CLI. It names what it serves, so a feature that it does not know is never
 * ignored.
 */
public record Wire(String name, Set<Capability> serves, Function<Plan, Launch> launch) {
  public Wire {
    serves = Set.copyOf(serves);
  }

  /**
   * Plans on the first wire that serves all that the request needs. For a conversation, one that
   * stays warm comes first, and before either the one that the executable prefers.
   *
   * @throws RequestRefusedException if there is none
   */
  public static Launch first(Plan plan, List<Wire> wires) {
    Set<Capability> needs = plan.request().needs();
    List<Wire> able = wires.stream().filter(wire -> wire.serves.containsAll(needs)).toList();
    if (able.isEmpty()) {
      throw new RequestRefusedException(
          "The CLI cannot do all of this in one turn: %s. Leave out what one of them lacks"
              .formatted(
                  wires.stream()
                      .map(wire -> wire.name + " lacks " + wire.lacking(needs))
                      .collect(Collectors.joining(", and "))));
    }
    String preferred = plan.installation().preferredProtocol(plan.probes()).orElse("");
    boolean conversation = plan.request().isConversation();
    return Stream.concat(
            able.stream().filter(wire -> wire.name.equals(preferred)),
            able.stream().filter(wire -> conversation && wire.serves.contains(Capability.WARM)))
        .findFirst()
        .orElse(able.get(0))
        .launch
        .apply(plan);
  }

  private Set<Capability> lacking(Set<Capability> needs) {
    Set<Capability> lacking = EnumSet.copyOf(needs);
    lacking.removeAll(serves);
    return lacking;
  }
}
