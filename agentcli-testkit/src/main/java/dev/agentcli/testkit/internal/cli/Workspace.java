package dev.agentcli.testkit.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Access;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;

/**
 * Carries out actions on real files, as far as the access level lets a CLI.
 *
 * @param roots the directory and the extra directories
 * @param sandboxed whether the CLI can run commands at a confined level
 */
record Workspace(Access access, List<Path> roots, boolean sandboxed) {
  private static final Action.Effect DENIED =
      new Action.Effect(Action.Status.DENIED, "Permission denied");

  Action.Effect apply(Action action) {
    try {
      if (action instanceof Action.Read read) {
        return done(new String(Files.readAllBytes(read.file()), UTF_8));
      } else if (action instanceof Action.Search search) {
        return done(search.output());
      } else if (action instanceof Action.Shell shell) {
        return access.isConfined() && !sandboxed ? DENIED : done(shell.output());
      } else if (action instanceof Action.Write write) {
        return mayWrite(write.file()) ? write(write) : DENIED;
      }
      Action.Edit edit = (Action.Edit) action;
      return mayWrite(edit.file()) ? edit(edit) : DENIED;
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

  private boolean mayWrite(Path file) throws IOException {
    if (access != Access.WORKSPACE_WRITE) {
      return access != Access.READ_ONLY;
    }
    Path existing = file;
    while (!Files.exists(existing, LinkOption.NOFOLLOW_LINKS)) {
      existing = Objects.requireNonNull(existing.getParent());
    }
    Path real = existing.toRealPath().resolve(existing.relativize(file)).normalize();
    return roots.stream()
        .anyMatch(root -> real.startsWith(root) && !real.startsWith(root.resolve(".git")));
  }

  private static Action.Effect done(String output) {
    return new Action.Effect(Action.Status.DONE, output);
  }
}
