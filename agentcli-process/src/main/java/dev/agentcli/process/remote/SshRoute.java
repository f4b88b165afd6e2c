package dev.agentcli.process.remote;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The user's ssh, with the user's configuration. */
public final class SshRoute extends Route {
  /**
   * Nothing may prompt, nothing of the host's is forwarded, and the connection is the link's own,
   * so that the far side sees it end. The first value of an option is the one that counts.
   */
  private static final List<String> FIXED =
      List.of(
          "-T",
          "-a",
          "-x",
          "-enone",
          "-oBatchMode=yes",
          "-oControlPath=none",
          "-oClearAllForwardings=yes",
          "-oRemoteCommand=none");

  private static final List<String> DEFAULTS =
      List.of("-oConnectTimeout=15", "-oServerAliveInterval=15");

  private final String host;
  private final Optional<Path> client;
  private final List<String> options;

  public SshRoute(String host, Optional<Path> client, List<String> options) {
    this.host = host;
    this.client = client;
    this.options = List.copyOf(options);
  }

  @Override
  String name() {
    return host;
  }

  @Override
  String machineId() {
    return "ssh " + host.substring(host.indexOf('@') + 1);
  }

  @Override
  Connection connect(String perl, Mounts mounts) throws IOException {
    List<String> arguments = new ArrayList<>(FIXED);
    arguments.addAll(options);
    arguments.addAll(DEFAULTS);
    arguments.addAll(List.of("--", host, "exec perl -e '" + perl + "'"));
    return new Connection(Client.start(Client.find(client, "ssh"), arguments));
  }

  @Override
  String cure(String stderr) {
    if (stderr.contains("Host key verification failed")) {
      return "Its host key is unknown or has changed: connect once with ssh, and check the key. ";
    } else if (stderr.contains("Permission denied (")) {
      return "No password can be asked for: let it accept a key, and load that into ssh-agent. ";
    }
    return super.cure(stderr);
  }
}
