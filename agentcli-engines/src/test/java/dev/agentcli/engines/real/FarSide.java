package dev.agentcli.engines.real;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.process.Launchers;
import dev.agentcli.spi.ProcessLauncher;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Callable;

/**
 * An sshd and a podman store of this JVM's own, inside its namespaces. Both far sides have a folder
 * at {@link #HIDDEN}, which this side sees as empty, and the pinned CLIs first on PATH.
 */
enum FarSide {
  SSH,
  CONTAINER,
  RUNNING_CONTAINER;

  static final String IMAGE = "localhost/agentcli-test";
  static final Path ROOT = Path.of("/mnt");
  static final Path HIDDEN = ROOT.resolve("far");
  static final Path PODMAN = ROOT.resolve("podman");
  static final Path SSH_CONFIG = ROOT.resolve("ssh_config");

  private static final List<String> LIMITS =
      List.of("--ulimit=nofile=4096:4096", "--ulimit=nproc=1024:1024");

  private static final String SET_UP =
      """
      set -e
      mount -t tmpfs tmpfs /mnt && mount -t tmpfs tmpfs /run && cd /mnt
      mkdir -p far bin /run/sshd rootfs/tmp rootfs/etc rootfs/mnt/far
      for cli in claude codex; do ln -s "$CLIS/$cli/node_modules/.bin/$cli" bin/; done
      PATH_THERE=/mnt/bin:/usr/bin:/bin

      for key in host user stranger; do ssh-keygen -q -t ed25519 -N '' -f $key; done
      echo "[127.0.0.1]:2222 $(cat host.pub)" >known_hosts
      printf '%s\\n' 'Host stranger' 'IdentityFile /mnt/stranger' 'Host unknown' 'UserKnownHostsFile /dev/null' \\
        'Host * !stranger' 'IdentityFile /mnt/user' 'Host *' 'HostName 127.0.0.1' 'Port 2222' 'User root' \\
        'IdentitiesOnly yes' 'UserKnownHostsFile /mnt/known_hosts' 'GlobalKnownHostsFile /dev/null' >ssh_config
      printf '%s\\n' 'ListenAddress 127.0.0.1:2222' 'HostKey /mnt/host' 'AuthorizedKeysFile /mnt/user.pub' \\
        'StrictModes no' 'PidFile /mnt/sshd.pid' "SetEnv PATH=$PATH_THERE" >sshd_config
      { echo 'root:*:0:0::/mnt/far/home:/bin/bash'; grep -E '^(sshd|nobody):' /etc/passwd; } >passwd
      unshare --mount sh -ec 'mount -t tmpfs tmpfs far; mkdir far/home
        echo "echo Welcome" >far/home/.bashrc
        mount --bind passwd /etc/passwd; /usr/sbin/sshd -f /mnt/sshd_config'

      printf '#!/bin/sh\\nexec /usr/bin/podman %s %s "$@"\\n' \\
        '--runtime runc --storage-driver vfs --cgroup-manager cgroupfs --events-backend none' \\
        '--root /mnt/store --runroot /run/store --tmpdir /run/podman' >podman
      chmod +x podman && chmod 1777 rootfs/tmp
      for folder in bin sbin lib lib64; do ln -s usr/$folder rootfs/$folder; done
      cp -r bin rootfs/mnt && cp passwd rootfs/etc
      tar -C rootfs -c . | ./podman import -q -c "ENV PATH=$PATH_THERE" - $IMAGE
      ./podman run -d --name running --network host $LIMITS -v /usr:/usr:ro -v "$CLIS:$CLIS:ro" \\
        -e HOME=/mnt/far/home $IMAGE sleep infinity
      ./podman exec running mkdir -p /mnt/far/home
      until [ -s sshd.pid ]; do sleep 0.05; done
      """;

  private static boolean isSetUp;
  private static ProcessLauncher selected;

  static synchronized void setUp() {
    if (!isSetUp) {
      assertThat(shell("cat /proc/1/cmdline")).as("run by .ci/remote").contains("isolate");
      shell(
          "CLIS='%s' IMAGE=%s LIMITS='%s'\n%s"
              .formatted(clis(), IMAGE, String.join(" ", LIMITS), SET_UP));
      isSetUp = true;
    }
  }

  private static Path clis() {
    return Path.of(System.getProperty("agentcli.clis"));
  }

  ProcessLauncher launcher(Duration silence) {
    return switch (this) {
      case SSH -> ssh("far").silenceTimeout(silence).build();
      case CONTAINER -> container().silenceTimeout(silence).build();
      case RUNNING_CONTAINER ->
          Launchers.runningContainer("running").client(PODMAN).silenceTimeout(silence).build();
    };
  }

  ProcessLauncher launcher() {
    return launcher(Duration.ofMinutes(1));
  }

  static Launchers.Builder ssh(String host) {
    return Launchers.ssh(host).options("-F", SSH_CONFIG.toString());
  }

  /** The image has only links, into this machine's /usr. */
  static Launchers.ContainerBuilder container() {
    return bare(IMAGE).mount(Path.of("/usr"), Path.of("/usr")).mount(clis(), clis());
  }

  static Launchers.ContainerBuilder bare(String image) {
    return Launchers.container(image)
        .client(PODMAN)
        .network("host")
        .options(LIMITS.toArray(String[]::new));
  }

  /**
   * The launcher that the system property agentcli.far names, for tests that judge by this side's
   * disk. The container is privileged, so that it runs the same sandboxes as this machine.
   */
  static synchronized Optional<ProcessLauncher> selected() {
    String name = System.getProperty("agentcli.far", "").toUpperCase(Locale.ROOT);
    if (selected == null && !name.isEmpty()) {
      setUp();
      Path benches = Path.of("/var/tmp");
      selected =
          valueOf(name) == CONTAINER
              ? container().mountWritable(benches, benches).options("--privileged").build()
              : valueOf(name).launcher();
    }
    return Optional.ofNullable(selected);
  }

  /** The containers that agentcli has made and not removed. */
  static String containers() {
    return shell(PODMAN + " ps -aq --filter name=agentcli-").strip();
  }

  /** The live processes, on any side, whose command line holds this text. */
  static List<ProcessHandle> processesWith(String text) {
    return ProcessHandle.allProcesses()
        .filter(process -> commandLine(process.pid()).contains(text))
        .toList();
  }

  private static String commandLine(long pid) {
    try {
      return new String(Files.readAllBytes(Path.of("/proc/" + pid + "/cmdline")), UTF_8);
    } catch (IOException gone) {
      return "";
    }
  }

  static String shell(String script) {
    try {
      Path log = Files.createTempFile("far-side", ".log");
      Process process =
          new ProcessBuilder("bash", "-c", script)
              .redirectErrorStream(true)
              .redirectOutput(log.toFile())
              .start();
      int status = process.onExit().join().exitValue();
      String output = Files.readString(log);
      Files.delete(log);
      assertThat(status).as(output).isZero();
      return output;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void until(String what, Callable<Boolean> condition) throws Exception {
    long start = System.nanoTime();
    while (!condition.call()) {
      assertThat(Duration.ofNanos(System.nanoTime() - start))
          .as("waiting until " + what)
          .isLessThan(Duration.ofMinutes(1));
      Thread.sleep(50);
    }
  }
}
