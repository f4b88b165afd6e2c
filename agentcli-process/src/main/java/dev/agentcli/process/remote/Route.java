package dev.agentcli.process.remote;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;

/** A way to start Perl somewhere else, with its input and output as a client's. */
public abstract class Route {
  /** Podman would look for them in the link's bytes, even with no terminal. */
  static final String NO_DETACH_KEYS = "--detach-keys=";

  Route() {}

  /** The far side, for messages. */
  abstract String name();

  /** See {@link dev.agentcli.spi.Machine#id}. */
  abstract String machineId();

  abstract Connection connect(String perl, Mounts mounts) throws IOException;

  /** Whether each connection makes a machine of its own, which then belongs to one process. */
  boolean makesMachines() {
    return false;
  }

  /** How long a link that nobody uses is kept. */
  Duration linger() {
    return Duration.ofMinutes(1);
  }

  /** A sentence and a space, or nothing if the client's words are not recognised. */
  String cure(String stderr) {
    if (stderr.contains("agentcli needs Linux")) {
      return "Use another machine. ";
    }
    return stderr.matches("(?is).*perl.{0,40}(not found|no such file).*")
        ? "Install Perl there (on Debian, perl-base is enough). "
        : "";
  }

  /** The directories of the host's that a process works in. */
  record Mounts(List<Path> directories, boolean writable) {
    static final Mounts NONE = new Mounts(List.of(), false);
  }

  /** A started client, and how to remove the machine that it made, if it made one. */
  record Connection(Client client, BooleanSupplier removal) {
    Connection(Client client) {
      this(client, () -> false);
    }

    /**
     * For a link that has ended: whether its machine is known to be gone, with all that it held.
     */
    boolean remove() {
      return removal.getAsBoolean();
    }
  }
}
