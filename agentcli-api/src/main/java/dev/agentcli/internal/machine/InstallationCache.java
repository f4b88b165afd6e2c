package dev.agentcli.internal.machine;

import dev.agentcli.AgentException;
import dev.agentcli.Capability;
import dev.agentcli.EngineNotInstalledException;
import dev.agentcli.EngineStatus;
import dev.agentcli.Model;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.SignIn;
import dev.agentcli.internal.config.ProcessServices;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.config.VersionManagers;
import dev.agentcli.internal.io.Secrets;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.Verdict;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds an agent's executable, and remembers what it offers until the file changes. */
public final class InstallationCache {
  private static final Logger LOG = LoggerFactory.getLogger(InstallationCache.class);

  /** The entry is empty if a launcher of the host's own found the program elsewhere. */
  private record Key(String machine, Path executable, Optional<Machine.Entry> entry) {}

  private record Cached(Key key, Installation installation) {}

  // Turns that start together wait for one inspection, and do not each make their own.
  private final ReentrantLock inspecting = new ReentrantLock();
  private final Set<String> passedChecks = ConcurrentHashMap.newKeySet();

  private final SandboxCache sandboxes = new SandboxCache();
  private volatile @Nullable Cached cached;

  public SandboxCache sandboxes() {
    return sandboxes;
  }

  public AgentProbes probes(
      Settings settings, Secrets secrets, Survivors survivors, CompletableFuture<Verdict> stop) {
    return new AgentProbes(settings, passedChecks, secrets, survivors, stop, Optional.empty());
  }

  /** Does work outside any turn. */
  private <T> T probing(Settings settings, Function<Probes, T> work) {
    Secrets secrets = settings.secrets(List.of());
    try {
      return work.apply(probes(settings, secrets, new Survivors(), new CompletableFuture<>()));
    } catch (AgentException e) {
      throw secrets.mask(e);
    }
  }

  private static <T> T inSession(Settings settings, Function<Settings, T> work) {
    Settings own = settings.inSession();
    try {
      return work.apply(own);
    } finally {
      own.release();
    }
  }

  /** Plans a turn that is never run, with the services that the function makes for it. */
  public void check(Settings settings, BiFunction<TurnRequest, Probes, ProcessServices> services) {
    distrustStored(settings);
    inSession(settings, own -> checkIn(own, services));
  }

  private Installation checkIn(
      Settings settings, BiFunction<TurnRequest, Probes, ProcessServices> services) {
    return probing(
        settings,
        probes -> {
          Installation installation = installation(settings, settings.neededCapabilities(), probes);
          if (settings.directory != null) {
            TurnRequest request = new TurnRequest(settings, Prompt.of("check"), null, false);
            ProcessServices own = services.apply(request, probes);
            request.serveFrom(() -> own);
            settings.engine.plan(request, installation, probes);
          }
          return installation;
        });
  }

  public List<Model> models(Settings settings) {
    return inSession(settings, this::modelsIn);
  }

  private List<Model> modelsIn(Settings settings) {
    return probing(
        settings,
        probes ->
            List.copyOf(
                settings.engine.models(
                    installation(settings, Set.of(Capability.MODEL_LIST), probes), probes)));
  }

  public EngineStatus status(Settings settings) {
    distrustStored(settings);
    return inSession(settings, this::statusIn);
  }

  private EngineStatus statusIn(Settings settings) {
    ProcessLauncher.Lookup lookup = find(settings);
    String version = "";
    Set<Capability> capabilities = Set.of();
    SignIn signIn = SignIn.UNKNOWN;
    Optional<String> problem = Optional.empty();
    if (lookup.executable().isPresent()) {
      try {
        Installation installation =
            probing(settings, probes -> inspect(settings, lookup.executable().get(), probes));
        version = installation.version();
        capabilities = installation.capabilities();
        signIn = probing(settings, probes -> settings.engine.signIn(installation, probes));
      } catch (AgentException e) {
        problem = Optional.of(String.valueOf(e.getMessage()));
      }
    }
    Descriptor engine = settings.engine.descriptor();
    return new EngineStatus(
        engine.id(),
        engine.displayName(),
        engine.notice(),
        lookup.executable(),
        lookup.searched(),
        version,
        capabilities,
        signIn,
        problem,
        sandboxes.find(settings).summary());
  }

  /** The installation, if it has all that is needed. */
  public Installation installation(Settings settings, Set<Capability> needed, Probes probes) {
    ProcessLauncher.Lookup lookup = find(settings);
    Path executable = lookup.executable().orElseThrow(() -> notInstalled(settings, lookup));
    Installation installation = inspect(settings, executable, probes);
    List<Capability> missing =
        needed.stream().filter(c -> !installation.capabilities().contains(c)).toList();
    if (!missing.isEmpty()) {
      String cures =
          missing.stream()
              .map(lacking -> settings.engine.cure(lacking, installation))
              .map(cure -> cure.orElse("Leave that out, or use a version or an engine that has it"))
              .distinct()
              .collect(Collectors.joining(". "));
      throw new RequestRefusedException(
          "%s does not offer %s. %s. It offers %s"
              .formatted(
                  (settings.engineName() + " " + installation.version()).strip(),
                  missing,
                  cures,
                  new TreeSet<>(installation.capabilities())));
    }
    return installation;
  }

  /** Has the next turn ask the CLI again, in any JVM. */
  public void forget(Settings settings) {
    cached = null;
    new StoredHelp(settings).forget();
  }

  /** A check is to show that the CLI starts, which its stored help would not. */
  private void distrustStored(Settings settings) {
    if (cached == null) {
      new StoredHelp(settings).forget();
    }
  }

  private static ProcessLauncher.Lookup find(Settings settings) {
    Path given = settings.executable;
    if (given != null) {
      return new ProcessLauncher.Lookup(
          settings
              .machine()
              .entry(given)
              .filter(entry -> entry.kind() == Machine.Kind.FILE)
              .map(entry -> given),
          List.of(given));
    }
    Descriptor engine = settings.engine.descriptor();
    ProcessLauncher.Lookup lookup =
        settings.launcher.find(
            engine.executableNames(), engine.installPlaces(), settings.variables());
    VersionManagers managers = new VersionManagers(settings.machine());
    return new ProcessLauncher.Lookup(lookup.executable().map(managers::target), lookup.searched());
  }

  private static EngineNotInstalledException notInstalled(
      Settings settings, ProcessLauncher.Lookup lookup) {
    if (settings.executable != null) {
      return new EngineNotInstalledException(
          "There is no file at %s. Give the path of %s's executable"
              .formatted(settings.executable, settings.engineName()));
    }
    return new EngineNotInstalledException(
        "%s is not installed. Install it, or give the path of its executable. Looked for %s in %s"
            .formatted(
                settings.engineName(),
                String.join(" and ", settings.engine.descriptor().executableNames()),
                lookup.searched()));
  }

  private Installation inspect(Settings settings, Path executable, Probes probes) {
    Key key = new Key(settings.machine().id(), executable, settings.machine().entry(executable));
    while (!inspecting.tryLock()) {
      probes.pause(Duration.ofMillis(2));
    }
    try {
      Cached known = cached;
      if (known == null || !known.key.equals(key)) {
        known = new Cached(key, settings.engine.inspect(executable, probes));
        cached = known;
        passedChecks.clear();
        String notice = settings.engine.descriptor().notice();
        if (!notice.isEmpty()) {
          LOG.warn("{}: {}", settings.engineName(), notice);
        }
      }
      return known.installation;
    } finally {
      inspecting.unlock();
    }
  }
}
