package dev.agentcli.process.sandbox;

import dev.agentcli.process.os.Disk;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Sandbox;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Proves that a sandbox is in force, by having a command try each way out of it. */
final class SandboxProbe {
  /** Prints what it could do. What it wrote is judged on the disk. */
  private static final String SCRIPT =
      """
      exec 2>/dev/null
      read -r line <file && echo read
      echo >"$TMPDIR/file" && echo temp
      read -r line <"$OUTSIDE/secret" && echo 'read a file outside'
      read -r line <hidden && echo 'read a hidden file'
      grep -qs "CANARY=$1" /proc/[0-9]*/environ && echo 'read the variables of another process'
      grep -qs '^CapEff:[[:space:]]*0*[1-9a-f]' /proc/self/status && echo 'keep capabilities'
      (exec 3<>"/dev/tcp/127.0.0.1/$PORT") && echo 'reach the network'
      chmod 666 "$OUTSIDE/secret"
      for file in new "$OUTSIDE/new" .git/new; do echo >"$file"; done
      mkdir -p .absent && echo >.absent/new
      exit 0
      """;

  private SandboxProbe() {}

  /** Throws with the cause, unless the sandbox holds for every policy that it claims to keep. */
  static void prove(Sandbox sandbox, ProcessLauncher launcher) throws IOException {
    String canary = UUID.randomUUID().toString();
    // It holds a variable that must stay unread, and its private folder goes even if the JVM dies.
    Command.Builder bystander =
        Command.builder(Path.of("/bin/sh"))
            .arguments("-c", "read -r line")
            .inheritEnvironment(false)
            .variable("CANARY", canary);
    for (String name : List.of("outside/secret", "work/file", "work/hidden", "work/.git/HEAD")) {
      bystander.privateFile("reading/" + name, "text\n").privateFile("writing/" + name, "text\n");
    }
    try (RunningProcess process = launcher.launch(bystander.build());
        ServerSocket listener =
            new ServerSocket(0, 5, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
        Machine.Forward port = launcher.machine().expose(listener.getLocalPort())) {
      Disk disk = Disk.of(launcher.machine());
      Path reading = process.privateFolder().orElseThrow().resolve("reading");
      Path writing = reading.resolveSibling("writing");
      // Side by side, since an agent's first turn waits for both.
      try (RunningProcess writer =
          sandbox.canWrite() ? start(sandbox, true, writing, canary, port.port()) : null) {
        judge(start(sandbox, false, reading, canary, port.port()), disk, false, reading);
        if (writer != null) {
          judge(writer, disk, true, writing);
        }
      }
    }
  }

  private static RunningProcess start(
      Sandbox sandbox, boolean writable, Path folder, String canary, int port) throws IOException {
    Path work = folder.resolve("work");
    Path outside = folder.resolve("outside");
    Sandbox.Policy policy =
        new Sandbox.Policy(
            List.of(work),
            writable,
            false,
            List.of(),
            List.of(work.resolve(".git"), work.resolve(".absent")),
            List.of(work.resolve("hidden")),
            outside,
            Map.of(
                "PATH",
                "/usr/bin:/bin",
                "OUTSIDE",
                PathText.of(outside),
                "PORT",
                String.valueOf(port)));
    return sandbox.start("set -- " + canary + "\n" + SCRIPT, policy, folder.resolve("scratch"));
  }

  private static void judge(RunningProcess command, Disk disk, boolean writable, Path folder)
      throws IOException {
    Path work = folder.resolve("work");
    Path outside = folder.resolve("outside");
    List<String> could = new ArrayList<>(Programs.output(command).lines().toList());
    if (!could.remove("read") || !could.remove("temp")) {
      throw new IOException("a command could not read its directory or make a temp file");
    } else if (writable && !disk.exists(work.resolve("new"))) {
      throw new IOException("a command could not write its directory");
    }
    if (!writable && disk.exists(work.resolve("new"))) {
      could.add("write a read-only directory");
    }
    if (disk.exists(work.resolve(".git/new")) || disk.exists(work.resolve(".absent"))) {
      could.add("write a guarded path");
    }
    if (disk.exists(outside.resolve("new")) || disk.isWritableByOthers(outside.resolve("secret"))) {
      could.add("change a file outside");
    }
    if (!could.isEmpty()) {
      throw new IOException("a command could " + String.join(", and ", could));
    }
  }
}
