package dev.agentcli.spi;

import java.util.List;

/**
 * What is known of an engine without running it.
 *
 * @param id lower-case letters, digits and dashes; session tokens store it
 * @param executableNames as for {@link ProcessLauncher#find}
 * @param installPlaces as for {@link ProcessLauncher#find}
 * @param notice what a user must know before using the engine, or ""
 */
public record Descriptor(
    String id,
    List<String> aliases,
    String displayName,
    List<String> executableNames,
    List<String> installPlaces,
    String notice) {

  public Descriptor {
    if (!id.matches("[a-z][a-z0-9-]*")) {
      throw new IllegalArgumentException(
          "An engine id is lower-case letters, digits and dashes, not '" + id + "'");
    }
    aliases = List.copyOf(aliases);
    executableNames = List.copyOf(executableNames);
    installPlaces = List.copyOf(installPlaces);
  }

  /** An engine that is looked for on PATH only. */
  public static Descriptor of(String id, String displayName, String executableName) {
    return new Descriptor(id, List.of(), displayName, List.of(executableName), List.of(), "");
  }
}
