package dev.agentcli.testkit.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Access;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Carries out actions on real files.
 *
 * @param roots the directory and the extra directories
 */
public record Workspace(List<Path> roots) {
  public Action.Effect apply(Action action) {
    try {
      if (action instanceof Action.Read read) {
        return done(new String(Files.readAllBytes(read.file()), UTF_8));
      } else if (action instanceof Action.Search search) {
        return done(search.output());
      } else if (action instanceof Action.Shell shell) {
        return done(shell.output());
      } else if (action instanceof Action.Mcp mcp) {
        return done(mcp.output());
      }
      return action instanceof Action.Write write ? write(write) : edit((Action.Edit) action);
    } catch (IOException e) {
      return new Action.Effect(Action.Status.FAILED, e.toString());
    }
  }

  private static Action.Effect write(Action.Write write) throws IOException {
    boolean existed = Files.exists(write.file());
    Files.createDirectories(write.file().getParent());
    Files.writeString(write.file(), write.content());
    return new Action.Effect(existed ? Action.Status.DONE : Action.Status.CREATED, "File written");
  }

  private static Action.Effect edit(Action.Edit edit) throws IOException {
    String text = Files.readString(edit.file());
    // A script has plain line ends, whatever the checkout did to the file.
    UnaryOperator<String> asInFile =
        piece -> text.contains("\r\n") ? piece.replaceAll("\r?\n", "\r\n") : piece;
    String old = asInFile.apply(edit.oldText());
    if (!text.contains(old) || text.indexOf(old) != text.lastIndexOf(old)) {
      return new Action.Effect(Action.Status.FAILED, "The text to replace must occur exactly once");
    }
    Files.writeString(edit.file(), text.replace(old, asInFile.apply(edit.newText())));
    return done("File edited");
  }

  /** Whether the file is under a root, wherever its links lead. */
  public boolean contains(Path file) {
    return real(file).filter(real -> roots.stream().anyMatch(real::startsWith)).isPresent();
  }

  /** Whether a turn at this level may change the file unasked. */
  public boolean mayWrite(Access access, Path file) {
    if (access != Access.WORKSPACE_WRITE) {
      return access != Access.READ_ONLY;
    }
    return contains(file)
        && real(file).stream()
            .noneMatch(
                real -> roots.stream().anyMatch(root -> real.startsWith(root.resolve(".git"))));
  }

  /** Empty where a link leads nowhere. */
  private static Optional<Path> real(Path file) {
    Path existing = file;
    while (!Files.exists(existing, LinkOption.NOFOLLOW_LINKS)) {
      existing = Objects.requireNonNull(existing.getParent());
    }
    try {
      return Optional.of(existing.toRealPath().resolve(existing.relativize(file)).normalize());
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  private static Action.Effect done(String output) {
    return new Action.Effect(Action.Status.DONE, output);
  }
}
