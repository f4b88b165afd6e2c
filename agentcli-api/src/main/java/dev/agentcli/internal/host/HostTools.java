package dev.agentcli.internal.host;

import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Out;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs one process's calls of the host's tools, whichever way they arrive. */
public final class HostTools {
  /** The shell, which needs the process's lock and has events of its own kind. */
  public interface BuiltIn {
    /** Its entry in MCP's list of tools, if the process has it. */
    Optional<Json> listing();

    ToolCall asEvent(String id, Json input);

    /** Replies once, unless the host call with this id is withdrawn. */
    void call(String id, Json input, Json meta, Consumer<Json> reply, Out out);
  }

  /** The turn on whose behalf a tool runs. */
  public interface Caller {
    /** Runs the tool on this thread, and returns what the model gets. */
    Json call(HostTool tool, Json arguments);
  }

  /** How the CLIs name a tool of an MCP server. */
  private static final Pattern VENDOR_NAME =
      Pattern.compile("(?:mcp__?)?" + HostServer.NAME + "(?:__|[-_./:])(.+)");

  private final Map<String, HostTool> tools;
  private final HostCalls calls;
  private final Consumer<Consumer<Out>> serial;
  private final McpService mcp;
  private final BuiltIn shell;
  private final boolean hasShell;

  // Guarded by the process's lock.
  private @Nullable Caller turn;
  private long count;

  /**
   * Starts with no turn.
   *
   * @param serial runs an action in the protocol's serial order
   */
  public HostTools(
      List<HostTool> tools, BuiltIn shell, HostCalls calls, Consumer<Consumer<Out>> serial) {
    this.tools = tools.stream().collect(Collectors.toMap(HostTool::name, tool -> tool));
    this.calls = calls;
    this.serial = serial;
    this.shell = shell;
    Optional<Json> listing = shell.listing();
    hasShell = listing.isPresent();
    mcp =
        new McpService(
            Stream.concat(tools.stream().map(HostTools::listed), listing.stream()).toList(),
            this::call);
  }

  static Json listed(HostTool tool) {
    return Json.object(
        "name", tool.name(), "description", tool.description(), "inputSchema", tool.schema());
  }

  private boolean isShell(String name) {
    return hasShell && name.equals(HostServer.SHELL);
  }

  public McpService mcp() {
    return mcp;
  }

  /** Names the turn that the next calls belong to, or null between turns. */
  public void serve(@Nullable Caller current) {
    turn = current;
  }

  /** The call under the tool's own name, if it is of a host tool. */
  public ToolCall named(ToolCall call) {
    Matcher name = VENDOR_NAME.matcher(call.name());
    if (!name.matches()) {
      return call;
    } else if (isShell(name.group(1))) {
      return shell.asEvent(call.id(), call.input());
    }
    return tools.containsKey(name.group(1))
        ? ToolCall.of(call.id(), ToolCall.Kind.MCP, name.group(1), call.input())
        : call;
  }

  private CompletableFuture<Json> call(String name, Json arguments, Json meta) {
    if (!tools.containsKey(name) && !isShell(name)) {
      return CompletableFuture.completedFuture(ToolResults.error("There is no tool named " + name));
    }
    CompletableFuture<Json> result = new CompletableFuture<>();
    serial.accept(out -> open(name, arguments, meta, result, out));
    return result;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It only passes a cancel on.
  private void open(
      String name, Json arguments, Json meta, CompletableFuture<Json> result, Out now) {
    Caller caller = turn;
    if (caller == null) {
      result.complete(ToolResults.error("No turn is running"));
      return;
    }
    // No id of a CLI's has a NUL.
    String id = "\0" + count++;
    HostTool tool = tools.get(name);
    if (tool == null) {
      shell.call(id, arguments, meta, result::complete, now);
    } else {
      calls.<Json>open(
          id,
          call ->
              call.answer(Interruptible.run(call.withdrawn(), () -> caller.call(tool, arguments))),
          ToolResults::error,
          (answer, out) -> result.complete(answer));
    }
    result.exceptionally(
        cancelled -> {
          serial.accept(out -> calls.withdraw(id));
          return Json.MISSING;
        });
  }
}
