package dev.agentcli.engines.common.plan;

import dev.agentcli.Failure;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Launch;
import java.util.UUID;
import java.util.regex.Pattern;

/** Session ids for the CLIs that would take any other text for a name, and start afresh. */
public final class Uuids {
  private static final Pattern UUID =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  private Uuids() {}

  public static boolean isUuid(String id) {
    return UUID.matcher(id).matches();
  }

  /** The plan for a session whose id is none. */
  public static Launch notFound(Descriptor engine) {
    return new Launch.Fail(
        Failure.of(
            Failure.Kind.SESSION_NOT_FOUND,
            engine.displayName() + " has no such session: its ids are UUIDs"));
  }
}
