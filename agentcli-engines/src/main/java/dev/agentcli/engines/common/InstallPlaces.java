package dev.agentcli.engines.common;

import java.util.List;
import java.util.stream.Stream;

/** Where CLIs are installed, for hosts that were started without a login shell's PATH. */
public final class InstallPlaces {
  private static final List<String> SHARED =
      List.of(
          "~/.local/bin",
          "/opt/homebrew/bin",
          "/usr/local/bin",
          "/home/linuxbrew/.linuxbrew/bin",
          "$NPM_CONFIG_PREFIX/bin",
          "~/.npm-global/bin",
          "~/.bun/bin",
          "~/.volta/bin",
          "$PNPM_HOME",
          "~/.local/share/pnpm",
          "~/.local/share/mise/shims",
          "~/.asdf/shims",
          "~/.nvm/versions/node/*/bin",
          "$APPDATA/npm",
          "$LOCALAPPDATA/Microsoft/WinGet/Links",
          "~/scoop/shims");

  private InstallPlaces() {}

  /** The places of an engine's own installer, and then those of the package managers. */
  public static List<String> including(String... own) {
    return Stream.concat(Stream.of(own), SHARED.stream()).toList();
  }
}
