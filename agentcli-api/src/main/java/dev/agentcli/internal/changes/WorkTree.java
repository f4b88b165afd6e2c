package dev.agentcli.internal.changes;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.agentcli.spi.Command;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/**
 * A folder as git sees it against a frozen copy of its index. The copy lies in a repository of ours
 * that borrows the real one's objects, so nothing of the real one is written or run, and a commit
 * during the turn hides nothing. Outside a repository the index is empty.
 */
final class WorkTree {
  /** The files that differ from the index or are not in it, and what git does not look into. */
  record Status(List<Path> files, List<Path> repositories, Set<Path> ignored) {}

  private static final String SETTINGS =
      "^(core\\.(excludesfile|ignorecase|precomposeunicode)|extensions\\.objectformat)$";
  private static final String NO_CONVERSION = "* -text -filter -ident -working-tree-encoding\n";
  private static final HexFormat ESCAPES = HexFormat.of().withPrefix("%");

  final Path root;
  private final Git git;
  private final Path top;
  private final String topUri;
  private final Path repository;
  private final String format;
  private final Map<String, String> settings;

  /** Has the real repository's attributes, which ours overrides. Absent outside a repository. */
  private final Path converting;

  /** The files whose index entries say nothing of their bytes, and the submodules. */
  private final Status opaque = new Status(new ArrayList<>(), new ArrayList<>(), Set.of());

  private WorkTree(Git git, Path root, Path top, Path repository) throws IOException {
    this.git = git;
    this.root = root;
    this.top = top;
    topUri = top.toUri().toString().replaceFirst("/?$", "/");
    settings = new HashMap<>();
    String found =
        git.tryRun(git.asUser(root, "config", "-z", "--get-regexp", SETTINGS), Git.Input.NONE)
            .stdout();
    for (String setting : records(found)) {
      String[] parts = Git.text(setting).split("\n", 2);
      settings.put(parts[0], parts.length == 2 ? parts[1] : "true");
    }
    format = String.valueOf(settings.remove("extensions.objectformat"));
    this.repository = Git.init(repository, format);
    Files.writeString(repository.resolve("info/attributes"), NO_CONVERSION);
    converting = repository.resolve("converting");
    settings.put("core.fileMode", String.valueOf(!git.isWindows()));
    settings.put("core.untrackedCache", "false");
  }

  /** The folder as if no repository held it. */
  static WorkTree alone(Git git, Path root, Path repository) throws IOException {
    return new WorkTree(git, root, root, repository);
  }

  /**
   * Freezes the index of the repository that holds the folder, if one does.
   *
   * @param isNested whether only a repository of its own counts
   */
  static WorkTree of(Git git, Path root, boolean isNested, Path repository) throws IOException {
    Git.Output found =
        git.tryRun(
            git.asUser(
                root,
                "rev-parse",
                "--show-toplevel",
                "--absolute-git-dir",
                "--git-common-dir",
                "--revs-only",
                "HEAD"),
            Git.Input.NONE);
    List<String> lines = Git.text(found.stdout()).lines().toList();
    if (!found.succeeded()
        || lines.size() < 3
        || !(isNested
            ? root.equals(PathText.parse(lines.get(0)))
            : root.startsWith(PathText.parse(lines.get(0))))) {
      return alone(git, root, repository);
    }
    WorkTree tree = new WorkTree(git, root, PathText.parse(lines.get(0)), repository);
    if (lines.size() > 3) {
      // With the same commit, git has next to nothing to say of what is staged.
      Files.writeString(repository.resolve("HEAD"), lines.get(3) + "\n");
    }
    tree.borrow(PathText.parse(lines.get(1)), PathText.resolve(root, lines.get(2)));
    return tree;
  }

  private void borrow(Path own, Path common) throws IOException {
    Git.init(converting, format);
    for (Path ours : List.of(repository, converting)) {
      Files.writeString(
          ours.resolve("objects/info/alternates"), PathText.of(common.resolve("objects")) + "\n");
    }
    try (Stream<Path> entries = Files.list(own)) {
      for (Path file :
          entries
              .filter(entry -> PathText.name(entry).matches("index|sharedindex\\..*"))
              .toList()) {
        copy(file, repository.resolve(file.getFileName()));
      }
    }
    copy(common.resolve("info/exclude"), repository.resolve("info/exclude"));
    copy(common.resolve("info/attributes"), converting.resolve("info/attributes"));
  }

  /** With its time, by which git tells the entries that it cannot trust. */
  private static void copy(Path from, Path to) throws IOException {
    if (Files.isRegularFile(from)) {
      Files.copy(from, to, StandardCopyOption.COPY_ATTRIBUTES);
    }
  }

  /** Notes the submodules, the entries that git is told to skip, and those that it converts. */
  private void listOpaque() throws IOException {
    String entries = run("ls-files", "-z", "--full-name", "-v", "-s");
    for (int start = 0, end; (end = entries.indexOf('\0', start)) >= 0; start = end + 1) {
      boolean submodule = entries.startsWith("160000", start + 2);
      if (submodule || entries.charAt(start) != 'H') {
        Path path = path(entries.substring(entries.indexOf('\t', start) + 1, end));
        (submodule ? opaque.repositories : opaque.files).add(path);
      }
    }
    if (entries.contains(".gitattributes\0")
        || Files.exists(converting.resolve("info/attributes"))
        || !top.equals(root)) {
      String converted = ":(exclude,attr:!filter !ident !working-tree-encoding)";
      Command.Builder listing =
          command("ls-files", "-z", "--full-name", "--", ".", converted)
              .variable("GIT_COMMON_DIR", PathText.of(converting));
      records(git.run(listing, Git.Input.NONE)).forEach(name -> opaque.files.add(path(name)));
    }
  }

  /** The status before the turn. Meanwhile it finds what {@link #opaque} gives. */
  Status firstStatus() throws IOException {
    if (!Files.exists(converting)) {
      return status();
    }
    CompletableFuture<Void> listed = git.inBackground(this::listOpaque);
    Status status;
    try {
      status = status();
    } finally {
      listed.exceptionally(failure -> null).join();
    }
    try {
      listed.join();
    } catch (CompletionException e) {
      throw new IOException(Objects.requireNonNullElse(e.getCause(), e).getMessage(), e);
    }
    return status;
  }

  Status opaque() {
    return opaque;
  }

  Status status() throws IOException {
    Status status = new Status(new ArrayList<>(), new ArrayList<>(), new HashSet<>());
    if (!FileVersion.isRealFolder(root)) {
      records(run("ls-files", "-z", "--full-name")).forEach(name -> status.files.add(path(name)));
      return status;
    }
    for (String line :
        records(
            run(
                "status",
                "--porcelain",
                "-z",
                "--untracked-files=all",
                "--ignored=matching",
                "--ignore-submodules=all",
                "--no-renames",
                "--",
                "."))) {
      if (line.charAt(1) == '!') {
        status.ignored.add(path(line.substring(3)));
      } else if (line.charAt(1) != ' ') {
        (line.endsWith("/") ? status.repositories : status.files).add(path(line.substring(3)));
      }
    }
    return status;
  }

  /** A git command on the frozen index. A folder that is gone reads as an empty one. */
  Command.Builder command(String... arguments) throws IOException {
    Path tree = top;
    Path folder = root;
    if (!FileVersion.isRealFolder(root)) {
      tree = repository.resolve("gone");
      folder = Files.createDirectories(tree.resolve(top.relativize(root)));
    }
    Command.Builder command =
        git.in(repository).directory(folder).variable("GIT_WORK_TREE", PathText.of(tree));
    settings.forEach((name, value) -> command.arguments("-c", name + "=" + value));
    return command.arguments(arguments);
  }

  private String run(String... arguments) throws IOException {
    return git.run(command(arguments), Git.Input.NONE);
  }

  /** The file that git names by these bytes. Only a URI makes a path of bytes that are no text. */
  Path path(String name) {
    StringBuilder uri = new StringBuilder(topUri);
    for (String part : name.split("/", -1)) {
      uri.append(ESCAPES.formatHex(part.getBytes(ISO_8859_1))).append('/');
    }
    return Path.of(URI.create(uri.substring(0, uri.length() - (name.endsWith("/") ? 2 : 1))));
  }

  private static List<String> records(String output) {
    return output.isEmpty() ? List.of() : List.of(output.split("\0"));
  }
}
