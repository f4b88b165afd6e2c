package dev.agentcli.engines.claude;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.SlashCommand;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What comes before a prompt: the handshake, a change of model or effort, and the MCP servers. */
final class ClaudeSetup {
  private static final Duration MCP_POLL = Duration.ofMillis(100);
  private static final String HANDSHAKE_TAKEN =
      "\"subtype\":\"success\",\"request_id\":\"initialize-";

  /** A turn whose prompt is not sent yet, and what sends it. */
  private record Waiting(Request request, Consumer<Out> send) {}

  private final ClaudePrompt launched;
  private final ClaudeControl control;
  private Optional<String> model;
  private Optional<String> effort;
  private @Nullable List<Json> commands;
  private @Nullable Waiting waiting;
  private boolean handshakeLost;

  ClaudeSetup(ClaudePrompt launched, ClaudeControl control, boolean checksModel) {
    this.launched = launched;
    this.control = control;
    // Claude Code replaces a forbidden model that it starts with, but refuses a change to it.
    model = checksModel ? Optional.empty() : launched.request().model();
    effort = launched.request().effort();
  }

  /** Claude Code reads its input in order, so a prompt need not wait for the answer to this. */
  void initialize(Json hooks, Out out) {
    Json handshake = Json.object("subtype", "initialize", "hooks", hooks);
    if (ClaudeHostTools.areNeeded(launched.request())) {
      handshake = ClaudeHostTools.declare(handshake, launched.request(), control);
    }
    if (launched.schema().isPresent()) {
      handshake = handshake.with("jsonSchema", launched.schema().get());
    }
    control.send(handshake, out, this::initialized);
  }

  private void initialized(Json response, Out out) {
    if (!ClaudeControl.isSuccess(response)) {
      out.abort(
          Failure.of(
              Failure.Kind.CLI_ERROR,
              "Claude Code refused the handshake: " + response.string("error")));
      return;
    }
    commandsAre(response.get("response").list("commands"));
    if (waiting != null && needsCommands(waiting.request)) {
      advance(out);
    }
  }

  /** A prompt can do without the handshake's answer, which is long since it lists the commands. */
  void responseLost(Protocol.Loss loss, Out out) {
    boolean isHandshake = loss.start().contains(HANDSHAKE_TAKEN);
    handshakeLost |= isHandshake;
    if (!isHandshake || (waiting != null && needsCommands(waiting.request))) {
      out.abort(Records.AWAITED_LOST);
    }
  }

  void commandsAre(List<Json> listed) {
    commands = listed;
  }

  private static boolean needsCommands(Request request) {
    return request.task() == Request.Task.LIST_COMMANDS
        || request.task() == Request.Task.RUN_COMMAND;
  }

  /** Calls back when the prompt may be sent, unless the turn ends first. */
  void prepare(Request request, Out out, Consumer<Out> send) {
    waiting = new Waiting(request, send);
    advance(out);
  }

  /** Returns whether a prompt was waiting, which is now never sent. */
  boolean cancel() {
    boolean was = waiting != null;
    waiting = null;
    return was;
  }

  private void advance(Out out) {
    Waiting turn = waiting;
    if (turn == null || (needsCommands(turn.request) && !passesCommands(turn.request, out))) {
      return;
    }
    Request request = turn.request;
    if (request.model().isPresent() && !request.model().equals(model)) {
      Json change = Json.object("subtype", "set_model", "model", request.model().get());
      change(change, Failure.Kind.MODEL_UNAVAILABLE, () -> model = request.model(), out);
    } else if (request.effort().isPresent() && !request.effort().equals(effort)) {
      Json settings = Json.object("effortLevel", request.effort().get());
      Json change = Json.object("subtype", "apply_flag_settings", "settings", settings);
      change(change, Failure.Kind.INVALID_REQUEST, () -> effort = request.effort(), out);
    } else if (request.externalMcpServers().isEmpty()) {
      send(turn, out);
    } else {
      // Claude would go ahead without a server that failed, or that is slow to start.
      ask(
          Json.object("subtype", "mcp_status"),
          out,
          (response, later) -> {
            if (ClaudeMcp.areConnected(request, response, later)) {
              send(turn, later);
            } else {
              later.after(MCP_POLL, this::advance);
            }
          });
    }
  }

  /** Lists the commands, or checks the one to run. Returns whether a prompt is to follow now. */
  private boolean passesCommands(Request request, Out out) {
    if (commands == null) {
      if (handshakeLost) {
        end(new Verdict.Failed(Records.AWAITED_LOST), out);
      }
      return false;
    }
    List<SlashCommand> offered = ClaudeCommands.offered(commands, request);
    if (request.task() == Request.Task.LIST_COMMANDS) {
      offered.forEach(out::listCommand);
      end(Verdict.completed(""), out);
      return false;
    }
    String name = request.command().orElseThrow();
    if (offered.stream().noneMatch(command -> command.name().equals(name))) {
      end(
          Verdict.failed(
              Failure.Kind.INVALID_REQUEST,
              "Claude Code lists no command " + name + " that can run here"),
          out);
      return false;
    }
    return true;
  }

  private void change(Json change, Failure.Kind ifRefused, Runnable done, Out out) {
    ask(
        change,
        out,
        (response, later) -> {
          if (ClaudeControl.isSuccess(response)) {
            done.run();
            advance(later);
          } else {
            end(
                Verdict.failed(ifRefused, response.string("error").replaceFirst(" Using .*", "")),
                later);
          }
        });
  }

  private void ask(Json request, Out out, BiConsumer<Json, Out> callback) {
    control.send(
        request,
        out,
        (response, later) -> {
          if (waiting != null) {
            callback.accept(response, later);
          }
        });
  }

  private void send(Waiting turn, Out out) {
    waiting = null;
    turn.send.accept(out);
  }

  private void end(Verdict verdict, Out out) {
    waiting = null;
    out.finish(verdict);
  }
}
