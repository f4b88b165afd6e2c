package dev.agentcli.internal.command;

import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.spi.Out;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Pairs the shell calls that a CLI reports with the commands that it has had run. The two arrive on
 * different channels, in either order and with no id in common. Guarded by the process's lock.
 */
final class ShellCalls {
  private static final int MAX_OPEN = 200;

  /** One call, of which either side may be still to come. */
  static final class Call {
    /** A CLI may report the model's line or the hook's. */
    private final List<String> lines;

    private final List<String> early = new ArrayList<>();
    private @Nullable String id;
    private Optional<String> parent = Optional.empty();
    private boolean requested;
    boolean asked;
    CommandRunner.@Nullable Result result;

    Call(String line, String original) {
      lines = List.of(line, original);
    }

    private boolean matches(String line, String original) {
      return lines.contains(line) || lines.contains(original);
    }

    Optional<String> id() {
      return Optional.ofNullable(id);
    }

    Optional<String> parent() {
      return parent;
    }

    void output(String text, Out out) {
      if (id == null) {
        early.add(text);
      } else {
        out.emit(new Event.ToolOutput(id, text, parent, Json.MISSING));
      }
    }

    private void named(String given, Optional<String> within, Out out) {
      id = given;
      parent = within;
      early.forEach(text -> output(text, out));
      early.clear();
    }
  }

  private final List<Call> open = new ArrayList<>();

  /** The lines that the hook has put in place of others. */
  private final Map<String, String> replaced = new HashMap<>();

  void replaced(String line, String by) {
    replaced.put(by, line);
  }

  /** The CLI has asked for this line to be run. */
  Call requested(String line) {
    String original = Objects.requireNonNullElse(replaced.remove(line), line);
    Call call =
        find(each -> !each.requested && each.matches(line, original))
            .orElseGet(() -> add(line, original));
    call.requested = true;
    return call;
  }

  /** The CLI has reported the start of a shell call. */
  void started(ToolCall started, Optional<String> parent, Out out) {
    String line = started.command().orElse("");
    if (find(each -> started.id().equals(each.id)).isEmpty()) {
      find(each -> each.id == null && each.matches(line, line))
          .orElseGet(() -> add(line, line))
          .named(started.id(), parent, out);
    }
  }

  /** The CLI has reported the end of a call: how its command ended, if it had one run. */
  Optional<CommandRunner.Result> finished(String id) {
    Optional<Call> call = find(each -> id.equals(each.id));
    call.ifPresent(open::remove);
    return call.map(each -> each.result);
  }

  private Optional<Call> find(Predicate<Call> test) {
    return open.stream().filter(test).findFirst();
  }

  private Call add(String line, String original) {
    if (open.size() >= MAX_OPEN) {
      open.remove(0);
    }
    Call call = new Call(line, original);
    open.add(call);
    return call;
  }

  void clear() {
    open.clear();
    replaced.clear();
  }
}
