package dev.agentcli.engines.copilot;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.engines.common.plan.LeftOut;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.engines.common.plan.RepositoryText;
import dev.agentcli.engines.common.plan.RepositoryText.Part;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The instructions of a subfolder, and the rules for a kind of file. In the terminal Copilot adds
 * them when the model first touches such a file. Over ACP it does not, so we do.
 */
final class NestedInstructions {
  private static final List<String> FILES =
      List.of(
          ".github/copilot-instructions.md",
          "AGENTS.md",
          "CLAUDE.md",
          ".claude/CLAUDE.md",
          "GEMINI.md");

  /** Copilot cuts what a hook adds at about 10 KB. The model is sent to read the rest. */
  private static final int MAX_BYTES = 8000;

  private record Found(List<Part> parts, Optional<String> warning) {}

  private final Path root;
  private final Path directory;
  private final Path userFolder;
  private final Map<String, Boolean> given = Records.boundedMap();

  NestedInstructions(CopilotSettings settings, Path directory) {
    root = settings.root();
    userFolder = settings.userFolder();
    this.directory = directory;
  }

  /**
   * Gives the instructions for this file that have not been given yet, or "".
   *
   * @param context differs where the model does not have the earlier ones
   */
  void touched(String file, String context, Out out, Consumer<String> then) {
    out.probe(
        probes -> inRepository(file).map(path -> find(path, probes)),
        (found, later) -> {
          found.flatMap(Found::warning).filter(this::isNew).ifPresent(later::warning);
          then.accept(text(found.map(Found::parts).orElse(List.of()), context));
        });
  }

  private boolean isNew(String key) {
    return given.put(key, true) == null;
  }

  private String text(List<Part> parts, String context) {
    List<String> texts = new ArrayList<>();
    int room = MAX_BYTES;
    for (Part part : parts) {
      if (!isNew(context + " " + PathText.of(part.file()))) {
        continue;
      }
      String text = RepositoryInstructions.titled(part.file(), part.text());
      int size = text.getBytes(UTF_8).length;
      if (size > room) {
        texts.add(0, "Read and follow the instructions in " + PathText.of(part.file()));
      } else {
        texts.add(text);
        room -= size;
      }
    }
    return String.join("\n\n", texts);
  }

  private Optional<Path> inRepository(String file) {
    try {
      return Optional.of(PathText.resolve(directory, file).normalize())
          .filter(path -> path.startsWith(root));
    } catch (InvalidPathException e) {
      return Optional.empty();
    }
  }

  private Found find(Path file, Probes probes) {
    LeftOut leftOut = new LeftOut();
    RepositoryText user =
        new RepositoryText(Objects.requireNonNull(userFolder.getRoot()), probes, leftOut);
    List<Part> parts =
        new ArrayList<>(
            rules(
                user,
                user.files(userFolder.resolve("instructions"), ".instructions.md"),
                root,
                file));
    RepositoryText repository = new RepositoryText(root, probes, leftOut);
    for (Path folder : Locations.upwards(file).stream().skip(1).sorted().toList()) {
      if (!folder.startsWith(root)) {
        continue;
      } else if (!isLoaded(folder)) {
        FILES.forEach(name -> parts.addAll(repository.withImports(PathText.resolve(folder, name))));
      }
      List<Path> files =
          Stream.concat(
                  repository
                      .files(folder.resolve(".github/instructions"), ".instructions.md")
                      .stream(),
                  repository.files(folder.resolve(".claude/rules"), ".md").stream())
              .toList();
      parts.addAll(rules(repository, files, folder, file));
    }
    return new Found(parts, leftOut.warning());
  }

  /** From the root down to the directory, Copilot loads all that is not for certain files only. */
  private boolean isLoaded(Path folder) {
    return directory.startsWith(folder);
  }

  private List<Part> rules(RepositoryText source, List<Path> rules, Path folder, Path file) {
    List<Part> parts = new ArrayList<>();
    for (Path rule : rules) {
      RuleScope scope = RuleScope.of(source.read(rule).orElse(""));
      if (scope.isEverything()
          ? !isLoaded(folder)
          : scope.covers(folder.relativize(file)) || scope.covers(root.relativize(file))) {
        parts.addAll(source.withImports(rule));
      }
    }
    return parts;
  }
}
