package dev.agentcli.process.remote;

import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A new container for each link, whose first process is the supervisor. */
public final class ContainerRoute extends Route {
  /** Where the container sees its home. */
  public static final Path HOME = Path.of("/home/agent");

  /** A file or folder of the host's, and where the container sees it. */
  public record Mount(Path source, Path target, boolean writable) {}

  private final String image;
  private final Optional<Path> client;
  private final Optional<Path> home;
  private final List<Mount> mounts;
  private final List<String> options;
  private volatile @Nullable Boolean podman;

  public ContainerRoute(
      String image,
      Optional<Path> client,
      Optional<Path> home,
      List<Mount> mounts,
      List<String> options) {
    this.image = image;
    this.client = client;
    this.home = home;
    this.mounts = List.copyOf(mounts);
    this.options = List.copyOf(options);
  }

  @Override
  String name() {
    return "a container of " + image;
  }

  /** The directories are the host's own, at their own paths, so local turns must wait for them. */
  @Override
  String machineId() {
    return Machine.local().id();
  }

  @Override
  boolean makesMachines() {
    return true;
  }

  @Override
  Duration linger() {
    return Duration.ofSeconds(5);
  }

  @Override
  Connection connect(String perl, Mounts directories) throws IOException {
    Path program = Client.find(client, "docker", "podman");
    String name = "agentcli-" + UUID.randomUUID();
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "run",
                "--interactive",
                NO_DETACH_KEYS,
                "--rm",
                "--name=" + name,
                "--pull=never",
                "--log-driver=none",
                "--no-healthcheck",
                "--security-opt=no-new-privileges",
                "--entrypoint=perl",
                "--env=HOME=" + HOME));
    arguments.addAll(asUser(program));
    mountsWith(directories).forEach(mount -> arguments.add(option(mount)));
    arguments.addAll(options);
    arguments.addAll(List.of(image, "-e", perl));
    Client started = Client.start(program, arguments);
    return new Connection(started, () -> started.succeeded() || remove(program, name));
  }

  private List<String> asUser(Path program) throws IOException {
    // The JDK tells its own ids only as a file's.
    Path own = Files.createTempFile("agentcli-owner", null);
    Map<String, Object> ids = Files.readAttributes(own, "unix:uid,gid");
    Files.delete(own);
    List<String> arguments = new ArrayList<>();
    arguments.add("--user=" + ids.get("uid") + ":" + ids.get("gid"));
    if (isPodman(program)) {
      // Podman would copy the host's proxy variables, which often hold a password.
      arguments.add("--http-proxy=false");
      arguments.addAll(
          Integer.valueOf(0).equals(ids.get("uid")) ? List.of() : List.of("--userns=keep-id"));
    }
    return arguments;
  }

  /** A program named docker may be podman. */
  private boolean isPodman(Path program) throws IOException {
    Boolean known = podman;
    if (known == null) {
      known =
          program.endsWith("podman")
              || Client.run(program, List.of("--version"))
                  .text()
                  .toLowerCase(Locale.ROOT)
                  .contains("podman");
      podman = known;
    }
    return known;
  }

  /** A directory that the host lacks may be the image's own. */
  private List<Mount> mountsWith(Mounts directories) throws IOException {
    Path folder = home.orElseGet(this::defaultHome);
    Files.createDirectories(
        folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    Map<Path, Mount> all = new LinkedHashMap<>();
    all.put(HOME, new Mount(folder, HOME, true));
    for (Mount mount : mounts) {
      if (!Files.exists(mount.source())) {
        throw new IOException("there is nothing to mount at " + PathText.of(mount.source()));
      } else if (mount.target().startsWith(HOME)) {
        makeWay(folder, HOME.relativize(mount.target()).resolveSibling(""));
      }
      all.put(mount.target(), mount);
    }
    for (Path directory : directories.directories()) {
      if (Files.isDirectory(directory)) {
        all.put(directory, new Mount(directory, directory, directories.writable()));
      }
    }
    return List.copyOf(all.values());
  }

  /** The runtime would make it as root. An earlier container may have left a link on the way. */
  private static void makeWay(Path folder, Path way) throws IOException {
    Path reached = folder;
    for (Path name : way) {
      reached = reached.resolve(name);
      if (!reached.equals(folder) && Files.isSymbolicLink(reached)) {
        throw new IOException(
            PathText.of(reached) + " is a link, and on the way to a mount. Remove it");
      }
      Files.createDirectories(reached);
    }
  }

  private Path defaultHome() {
    Path state =
        Optional.ofNullable(Machine.local().environment().get("XDG_STATE_HOME"))
            .map(PathText::parse)
            .filter(Path::isAbsolute)
            .orElseGet(() -> Machine.local().home().resolve(".local/state"));
    // Every version of an image goes on with the same sessions.
    String repository = image.replaceFirst("(:[\\w.-]+)?(@.*)?$", "");
    return state.resolve("agentcli/containers").resolve(repository.replaceAll("[^\\w-]", "_"));
  }

  /** Both clients read the value as a line of CSV. */
  private static String option(Mount mount) {
    return "--mount=type=bind,\"source=%s\",\"target=%s\"%s"
        .formatted(
            PathText.exact(mount.source()).replace("\"", "\"\""),
            PathText.exact(mount.target()).replace("\"", "\"\""),
            mount.writable() ? "" : ",readonly");
  }

  private static boolean remove(Path program, String name) {
    try {
      Client.Output output = Client.run(program, List.of("rm", "--force", name));
      return output.succeeded()
          || output.text().toLowerCase(Locale.ROOT).contains("no such container");
    } catch (IOException e) {
      return false;
    }
  }

  @Override
  String cure(String stderr) {
    return stderr.matches("(?is).*(image not known|no such image).*")
        ? "The image is not on this machine: pull or build it first. "
        : super.cure(stderr);
  }
}
