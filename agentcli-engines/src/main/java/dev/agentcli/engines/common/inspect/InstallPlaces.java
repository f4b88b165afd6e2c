package dev.agentcli.engines.common.inspect;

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
          "$VOLTA_HOME/bin",
          "~/.volta/bin",
          "$PNPM_HOME",
          "$PNPM_HOME/bin",
          "~/.local/share/pnpm",
          "~/.local/share/pnpm/bin",
          "~/Library/pnpm",
          "~/Library/pnpm/bin",
          "~/.yarn/bin",
          "$NVM_BIN",
          "$NVM_DIR/versions/node/*/bin",
          "~/.nvm/versions/node/*/bin",
          "~/.config/nvm/versions/node/*/bin",
          "$FNM_DIR/node-versions/*/installation/bin",
          "~/.local/share/fnm/node-versions/*/installation/bin",
          "~/.fnm/node-versions/*/installation/bin",
          "~/Library/Application Support/fnm/node-versions/*/installation/bin",
          "$NODENV_ROOT/versions/*/bin",
          "~/.nodenv/versions/*/bin",
          "$N_PREFIX/bin",
          "~/n/bin",
          // These come before their shims, which need the manager and let a repository pick the
          // node.
          "$MISE_DATA_DIR/installs/node/*/bin",
          "~/.local/share/mise/installs/node/*/bin",
          "$ASDF_DATA_DIR/installs/nodejs/*/bin",
          "~/.asdf/installs/nodejs/*/bin",
          "$MISE_DATA_DIR/shims",
          "~/.local/share/mise/shims",
          "$ASDF_DATA_DIR/shims",
          "~/.asdf/shims",
          "$APPDATA/npm",
          "$NVM_SYMLINK",
          "$APPDATA/fnm/node-versions/*/installation",
          "$LOCALAPPDATA/Volta/bin",
          "$LOCALAPPDATA/pnpm",
          "$LOCALAPPDATA/pnpm/bin",
          "$LOCALAPPDATA/Microsoft/WinGet/Links",
          "~/scoop/shims");

  private InstallPlaces() {}

  /** The places of an engine's own installer, and then those of the package managers. */
  public static List<String> including(String... own) {
    return Stream.concat(Stream.of(own), SHARED.stream()).toList();
  }
}
