package dev.agentcli.benchmarks;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.JsonLinesEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** What {@code trackChanges} adds to a turn that edits one of 100,000 files and makes another. */
public final class TrackedChanges {
  private static final int FOLDERS = 5000;
  private static final int FILES_IN_FOLDER = 20;
  private static final int WARM_UP = 2;
  private static final int ROUNDS = 7;
  private static final String CLI =
      """
      #!/bin/sh
      [ "$1" = --version ] && exec echo 1.0.0
      echo more >>module0/part0/File0.java
      echo new >made
      echo '{"type":"done"}'
      """;

  private TrackedChanges() {}

  public static void main(String[] arguments) throws Exception {
    try (Scratch scratch = Scratch.create()) {
      Path root = repository(scratch.path().resolve("work"));
      Path cli = Files.writeString(scratch.path().resolve("cli"), CLI);
      Files.setPosixFilePermissions(cli, PosixFilePermissions.fromString("rwx------"));
      Agent tracking =
          Agent.builder(
                  JsonLinesEngine.builder("script")
                      .access(Access.AS_CONFIGURED)
                      .on("done", (json, out) -> out.completed())
                      .build())
              .executable(cli)
              .directory(root)
              .access(Access.AS_CONFIGURED)
              .trackChanges(true)
              .build();
      Agent plain = tracking.toBuilder().trackChanges(false).build();
      Samples added = new Samples();
      Samples status = new Samples();
      for (int round = -WARM_UP; round < ROUNDS; round++) {
        long extra = time(tracking, root, 2) - time(plain, root, 0);
        long start = System.nanoTime();
        git(root, "status");
        if (round >= 0) {
          status.add(System.nanoTime() - start);
          added.add(extra);
        }
      }
      double ratio = added.medianMillis() / status.medianMillis();
      Report.row(
          "`trackChanges` in 100,000 files",
          Report.format(
              "%.0f ms; `git status` %.0f ms", added.medianMillis(), status.medianMillis()),
          Report.format("%.2f times", ratio),
          "at most 3",
          ratio <= 3);
    }
  }

  private static long time(Agent agent, Path root, int changes) throws Exception {
    long start = System.nanoTime();
    TurnResult result = agent.run("Edit");
    long nanos = System.nanoTime() - start;
    if (!result.isCompleted()
        || result.changes().map(found -> found.files().size()).orElse(0) != changes) {
      throw new IllegalStateException("The changes were not found: " + result);
    }
    Files.delete(root.resolve("made"));
    Files.writeString(root.resolve("module0/part0/File0.java"), "0\n");
    return nanos;
  }

  private static Path repository(Path root) throws Exception {
    // Git reads a file again whenever it is as new as the index.
    FileTime old = FileTime.from(Instant.now().minusSeconds(3600));
    for (int i = 0; i < FOLDERS; i++) {
      Path folder = Files.createDirectories(root.resolve("module" + i / 50 + "/part" + i));
      for (int file = 0; file < FILES_IN_FOLDER; file++) {
        Files.setLastModifiedTime(
            Files.writeString(folder.resolve("File" + file + ".java"), file + "\n"), old);
      }
    }
    // Most large repositories have attributes, which takes another look at the index.
    Files.writeString(root.resolve(".gitattributes"), "*.png binary\n");
    git(root, "init", "-q");
    commitAll(root);
    return root;
  }

  static void commitAll(Path root) throws IOException, InterruptedException {
    git(root, "add", ".");
    git(root, "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qm", "All");
  }

  static void git(Path root, String... arguments) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of("git", "-c", "gc.auto=0"));
    command.addAll(List.of(arguments));
    Process git =
        new ProcessBuilder(command)
            .directory(root.toFile())
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    if (git.waitFor() != 0) {
      throw new IOException(command + " failed");
    }
  }
}
