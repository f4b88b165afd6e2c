package dev.agentcli.process.remote;

import dev.agentcli.Cleanup;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The link that is in use, which is opened when it is needed and again after it has ended. */
final class Links {
  private final Route route;
  private final Duration silence;
  private Route.Mounts wanted = Route.Mounts.NONE;
  private Route.Mounts mounted = Route.Mounts.NONE;
  private @Nullable Link link;
  private Tunnel.@Nullable Listener spare;

  Links(Route route, Duration silence) {
    this.route = route;
    this.silence = silence;
  }

  synchronized void use(Route.Mounts mounts) {
    wanted = mounts;
  }

  /** The caller releases it. */
  synchronized Link acquire() {
    if (link != null && !wanted.equals(mounted) && link.isIdle()) {
      Cleanup unused = close();
    }
    if (link == null || !link.acquire()) {
      Cleanup unused = close();
      link = Link.open(route, wanted, silence);
      mounted = wanted;
      spare = new Tunnel.Listener(link);
    }
    return link;
  }

  <T> T with(Function<Link, T> work) {
    Link used = acquire();
    try {
      return work.apply(used);
    } finally {
      used.release();
    }
  }

  /** A port that was asked for ahead, so that a turn does not wait for one. */
  synchronized Tunnel.Listener takeListener(Link on) {
    Tunnel.Listener taken = spare != null && on.equals(link) ? spare : new Tunnel.Listener(on);
    spare = on.equals(link) ? new Tunnel.Listener(on) : spare;
    return taken;
  }

  /** Closes the link, and waits until a container that it made is gone. */
  synchronized Cleanup close() {
    Link last = link;
    link = null;
    if (last == null) {
      return Cleanup.confirmed();
    }
    last.close();
    return !route.makesMachines() || last.connection().remove()
        ? Cleanup.confirmed()
        : Cleanup.unconfirmed(List.of(), "It is not known that " + route.name() + " was removed");
  }
}
