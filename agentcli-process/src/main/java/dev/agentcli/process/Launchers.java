package dev.agentcli.process;

import dev.agentcli.process.remote.ContainerRoute;
import dev.agentcli.process.remote.ContainerRoute.Mount;
import dev.agentcli.process.remote.ExecRoute;
import dev.agentcli.process.remote.RemoteLauncher;
import dev.agentcli.process.remote.Route;
import dev.agentcli.process.remote.SshRoute;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.ProcessLauncher;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Launchers that run the CLI somewhere else, through the user's own {@code docker}, {@code podman}
 * or {@code ssh}. The far side needs Linux and Perl. A launcher is thread-safe, connects when it is
 * first used, and needs no closing.
 *
 * <pre>{@code
 * Agent.builder("claude")
 *     .launcher(Launchers.container("my-image").passVariable("ANTHROPIC_API_KEY").build())
 *     .directory(repo)
 *     .build();
 * }</pre>
 */
public final class Launchers {
  private Launchers() {}

  /** A new container for each CLI process, with the agent's directories mounted. */
  public static ContainerBuilder container(String image) {
    return new ContainerBuilder(word("image", image));
  }

  /** A container that is running already. The agent's directories are paths inside it. */
  public static Builder runningContainer(String name) {
    String container = word("container", name);
    return new Builder((client, options) -> new ExecRoute(container, client, options));
  }

  /** A host as {@code ssh} names it. The agent's directories are paths on it. */
  public static Builder ssh(String host) {
    String destination = word("host", host);
    // Before 9.6, ssh puts the name into a ProxyCommand or a Match exec as shell text.
    if (host.matches(".*([`'\"$;&<>|(){}]|[@/]-).*")) {
      throw new IllegalArgumentException("'%s' is not the name of a host".formatted(host));
    }
    return new Builder((client, options) -> new SshRoute(destination, client, options));
  }

  private static String word(String what, String value) {
    if (!value.matches("[^-\\s\\p{Cntrl}][^\\s\\p{Cntrl}]*")) {
      throw new IllegalArgumentException(
          "The %s is one word that does not start with '-', not '%s'".formatted(what, value));
    }
    return value;
  }

  private interface Routes {
    Route of(Optional<Path> client, List<String> options);
  }

  /** Collects a launcher for a machine that is there already. */
  public static final class Builder {
    private final Routes routes;
    private final List<String> options = new ArrayList<>();
    private final Map<String, String> passed = new HashMap<>();
    private Optional<Path> client = Optional.empty();
    private Duration silence = Duration.ofSeconds(30);

    private Builder(Routes routes) {
      this.routes = routes;
    }

    /** The program to run. By default {@code ssh}, {@code docker} or {@code podman} on PATH. */
    public Builder client(Path program) {
      client = Optional.of(PathText.absolute(program));
      return this;
    }

    /**
     * More arguments for {@code ssh}, or for the client's {@code exec}. Other users can read them.
     */
    public Builder options(String... more) {
      options.addAll(List.of(more));
      return this;
    }

    /**
     * Gives the far side this variable of the host's, over the link.
     *
     * @throws IllegalArgumentException if the host has none of this name
     */
    public Builder passVariable(String name) {
      String value = Machine.local().environment().get(name);
      if (value == null) {
        throw new IllegalArgumentException("The variable " + name + " is not set");
      }
      passed.put(name, value);
      return this;
    }

    /**
     * How long the far side goes on with no sign of life from this JVM. Default 30 seconds.
     *
     * @throws IllegalArgumentException if it is under 3 seconds or over a day
     */
    public Builder silenceTimeout(Duration timeout) {
      if (timeout.toSeconds() < 3 || timeout.toDays() > 1) {
        throw new IllegalArgumentException(
            "The silence timeout is from 3 seconds to a day, not " + timeout);
      }
      silence = timeout;
      return this;
    }

    public ProcessLauncher build() {
      return new RemoteLauncher(routes.of(client, options), passed, silence);
    }
  }

  /** Collects a launcher of new containers, which run as this user. */
  public static final class ContainerBuilder {
    private final List<Mount> mounts = new ArrayList<>();
    private final Map<String, String> flags = new HashMap<>();
    private final Builder common;
    private Optional<Path> home = Optional.empty();

    private ContainerBuilder(String image) {
      common =
          new Builder(
              (client, options) -> {
                List<String> all = new ArrayList<>();
                flags.forEach((flag, value) -> all.add(flag + "=" + value));
                all.addAll(options);
                return new ContainerRoute(image, client, home, mounts, all);
              });
    }

    /** See {@link Builder#client}. */
    public ContainerBuilder client(Path program) {
      common.client(program);
      return this;
    }

    /** More arguments for the client's {@code run}. Other users can read them. */
    public ContainerBuilder options(String... more) {
      common.options(more);
      return this;
    }

    /** See {@link Builder#passVariable}. */
    public ContainerBuilder passVariable(String name) {
      common.passVariable(name);
      return this;
    }

    /** See {@link Builder#silenceTimeout}. */
    public ContainerBuilder silenceTimeout(Duration timeout) {
      common.silenceTimeout(timeout);
      return this;
    }

    /**
     * The folder of the host's that is each container's home, where the CLI keeps its sessions. By
     * default, one for the image under {@code ~/.local/state/agentcli/containers}. What one turn at
     * {@code FULL} writes there, the next one reads: give each tenant its own.
     */
    public ContainerBuilder home(Path folder) {
      home = Optional.of(PathText.absolute(folder));
      return this;
    }

    /**
     * Mounts a CLI's login folder, such as {@code ~/.codex}, at its place in the container's home.
     * It is writable, since the CLI refreshes its token and keeps its sessions there.
     */
    public ContainerBuilder login(Path folder) {
      Path source = PathText.absolute(folder).normalize();
      Path own = Machine.local().home();
      Path place = (source.startsWith(own) ? own : source.resolveSibling("")).relativize(source);
      return mountWritable(source, ContainerRoute.HOME.resolve(place));
    }

    /** Shows the container a file or folder of the host's, read-only. */
    public ContainerBuilder mount(Path source, Path target) {
      return add(source, target, false);
    }

    /** As {@link #mount}, and writable at every level. */
    public ContainerBuilder mountWritable(Path source, Path target) {
      return add(source, target, true);
    }

    private ContainerBuilder add(Path source, Path target, boolean writable) {
      if (!target.isAbsolute()) {
        throw new IllegalArgumentException(
            "A mount's target is an absolute path, not " + PathText.of(target));
      }
      mounts.add(new Mount(PathText.absolute(source), target.normalize(), writable));
      return this;
    }

    /** The client's network by name. The CLI must reach its model through it. */
    public ContainerBuilder network(String name) {
      flags.put("--network", word("network", name));
      return this;
    }

    /** Limits each container's memory, with no swap beyond it. */
    public ContainerBuilder memory(long bytes) {
      if (bytes <= 0) {
        throw new IllegalArgumentException("The memory limit must be positive, not " + bytes);
      }
      flags.put("--memory", Long.toString(bytes));
      flags.put("--memory-swap", Long.toString(bytes));
      return this;
    }

    /** Limits each container to the time of this many processors. */
    public ContainerBuilder cpus(double count) {
      if (!(count > 0) || Double.isInfinite(count)) {
        throw new IllegalArgumentException("The CPU limit must be positive, not " + count);
      }
      flags.put("--cpus", BigDecimal.valueOf(count).toPlainString());
      return this;
    }

    public ProcessLauncher build() {
      return common.build();
    }
  }
}
