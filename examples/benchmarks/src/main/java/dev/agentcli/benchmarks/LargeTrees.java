package dev.agentcli.benchmarks;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Commands;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import dev.agentcli.TurnRunner;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedHome;
import dev.agentcli.testkit.ScriptedModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The CPU time that 300,000 files add to the JVM's side of a writing turn with one command. */
public final class LargeTrees {
  private static final int PACKAGES = 1450;
  private static final int FOLDERS_IN_PACKAGE = 20;
  private static final int SOURCE_FOLDERS = 1000;
  private static final int FILES_IN_FOLDER = 10;

  private final ScriptedModel model;

  private LargeTrees(ScriptedModel model) {
    this.model = model;
  }

  /** Takes the folder of the pinned CLIs, and then the CLIs' names. */
  public static void main(String[] arguments) throws Exception {
    try (Scratch scratch = Scratch.create();
        ScriptedModel model = ScriptedModel.start().fallback(Reply.text("Done"))) {
      Path small = project(scratch.path().resolve("small"), 1, 1);
      Path large = project(scratch.path().resolve("large"), PACKAGES, SOURCE_FOLDERS);
      for (String name : List.of(arguments).subList(1, arguments.length)) {
        String engine = name.replaceAll("\\d", "");
        Map<String, String> home =
            ScriptedHome.create(scratch.path().resolve(name), model).environment();
        Agent.Builder agent =
            Agent.builder(engine)
                .executable(Path.of(arguments[0], name, "node_modules/.bin", engine))
                .cleanEnvironment()
                .environment(home)
                .access(Access.WORKSPACE_WRITE)
                .commands(Commands.REQUIRED);
        new LargeTrees(model)
            .compare(name, agent.directory(small).build(), agent.directory(large).build());
      }
    }
  }

  private void compare(String name, Agent small, Agent large) throws IOException {
    double warm;
    try (Conversation inSmall = small.open();
        Conversation inLarge = large.open()) {
      cpu(inSmall);
      cpu(inLarge);
      warm = extraMillis(inSmall, inLarge, 3);
    }
    double cold = extraMillis(small, large, 2);
    Report.row(
        "CPU that 300,000 files add to a writing turn, " + name,
        Report.format("a new process %+.0f ms; a warm turn %+.0f ms", cold, warm),
        Report.format("%+.0f ms", Math.max(cold, warm)),
        "at most 100 ms",
        Math.max(cold, warm) <= 100);
  }

  private double extraMillis(TurnRunner small, TurnRunner large, int turns) throws IOException {
    long extra = 0;
    for (int turn = 0; turn < turns; turn++) {
      extra += cpu(large) - cpu(small);
    }
    return extra / 1e6 / turns;
  }

  private long cpu(TurnRunner runner) throws IOException {
    model.forgetRequests();
    model.enqueue(Reply.shell("echo ran | tee src/made"));
    List<Event> events = new ArrayList<>();
    long start = cpuOfJvm();
    TurnResult result = runner.run(Prompt.of("Run it"), events::add);
    long nanos = cpuOfJvm() - start;
    if (!result.isCompleted()
        || events.stream()
            .noneMatch(
                event -> event instanceof Event.ToolFinished end && end.output().contains("ran"))) {
      throw new IllegalStateException("The command did not run: " + result + events);
    }
    return nanos;
  }

  /** All threads but the JIT compilers, whose bursts belong to no one turn. */
  private static long cpuOfJvm() throws IOException {
    long nanos = ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    try (Stream<Path> threads = Files.list(Path.of("/proc/self/task"))) {
      for (Path thread : threads.toList()) {
        try {
          if (Files.readString(thread.resolve("comm")).contains("CompilerThre")) {
            nanos -= Long.parseLong(Files.readString(thread.resolve("schedstat")).split(" ", 2)[0]);
          }
        } catch (IOException ended) {
          // The compilers' threads stay.
        }
      }
    }
    return nanos;
  }

  /** As npm leaves one: a link to a program for every tenth package, and all of it ignored. */
  private static Path project(Path root, int packages, int sources) throws Exception {
    Path programs = Files.createDirectories(root.resolve("node_modules/.bin"));
    for (int i = 0; i < packages; i++) {
      for (int folder = 0; folder < FOLDERS_IN_PACKAGE; folder++) {
        fill(root.resolve("node_modules/package" + i + "/lib/part" + folder));
      }
      if (i % 10 == 0) {
        Files.createSymbolicLink(
            programs.resolve("run" + i), Path.of("../package" + i + "/lib/part0/file0.js"));
      }
    }
    for (int i = 0; i < sources; i++) {
      fill(root.resolve("src/module" + i / 50 + "/part" + i));
    }
    Files.writeString(root.resolve(".gitignore"), "node_modules\n");
    TrackedChanges.git(root, "init", "-q");
    TrackedChanges.commitAll(root);
    return root;
  }

  /** Hard links are far quicker to make than files, and a search cannot tell them apart. */
  private static void fill(Path folder) throws IOException {
    Path first = Files.createFile(Files.createDirectories(folder).resolve("file0.js"));
    for (int i = 1; i < FILES_IN_FOLDER; i++) {
      Files.createLink(folder.resolve("file" + i + ".js"), first);
    }
  }
}
