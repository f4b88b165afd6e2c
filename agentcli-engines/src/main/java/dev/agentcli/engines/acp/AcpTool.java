package dev.agentcli.engines.acp;

import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.common.wire.Diffs;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One tool call, whose fields arrive over several updates. */
final class AcpTool {
  private static final Pattern DIFF_HEADER = Pattern.compile("(?m)^--- ");

  private final AcpDecoder decoder;
  private final Path directory;
  private final String id;

  /** The call that started the subagent whose call this is, or "". */
  final String parent;

  private Json fields = Json.object();
  private String ownDiff = "";
  private boolean started;
  private boolean denied;

  AcpTool(AcpDecoder decoder, Path directory, String id, String parent) {
    this.decoder = decoder;
    this.directory = directory;
    this.id = id;
    this.parent = parent;
  }

  /** Takes an update, and returns whether the call has ended. */
  boolean update(Json update, Out out) {
    merge(update);
    String status = fields.string("status");
    boolean ended = status.equals("completed") || status.equals("failed");
    if (ended || status.equals("in_progress") || (!started && isDescribed())) {
      start(out);
    }
    return ended;
  }

  /** Takes the description in a request for permission, which adds to the input that is known. */
  void asked(Json toolCall, Out out) {
    Json input = fields.get("rawInput");
    if (input.isObject() || !input.exists()) {
      for (Map.Entry<String, Json> field : toolCall.get("rawInput").fields().entrySet()) {
        input = input.with(field.getKey(), field.getValue());
      }
    }
    ownDiff = toolCall.get("rawInput").string("diff");
    // A request to enter a directory may have another kind than the call that needs it.
    String known = fields.string("kind");
    Json kind = (known.isEmpty() || known.equals("other") ? toolCall : fields).get("kind");
    merge(toolCall.with("rawInput", input).with("kind", kind));
    start(out);
  }

  private void merge(Json update) {
    update
        .fields()
        .forEach(
            (name, value) -> {
              if (value.exists() && !(name.equals("locations") && value.list().isEmpty())) {
                fields = fields.with(name, value);
              }
            });
    if (fields.string("name").isEmpty()) {
      fields = fields.with("name", fields.string("title"));
    }
  }

  /** A pending call may be announced while the model is still writing its input. */
  private boolean isDescribed() {
    ToolCall call = call();
    return call.kind() == ToolCall.Kind.SHELL
        ? call.command().isPresent()
        : !call.input().fields().isEmpty();
  }

  void start(Out out) {
    if (!started) {
      started = true;
      out.within(parent).toolStarted(reported());
    }
  }

  void deny() {
    denied = true;
  }

  /** Ends a call that was denied, of which some agents say no more. */
  void abandon(Out out) {
    start(out);
    if (denied) {
      out.within(parent)
          .toolFinished(id, Records.status(true, OptionalInt.empty()), "", OptionalInt.empty());
    }
  }

  /** Reports the end of a call that has ended. */
  void finish(Out out) {
    boolean failed = fields.string("status").equals("failed");
    Map<String, Event.FileChanged.Change> changes = new LinkedHashMap<>();
    ToolCall call = call();
    if (call.kind() == ToolCall.Kind.EDIT && diffs().isEmpty()) {
      boolean deletes = fields.string("kind").equals("delete");
      call.paths()
          .forEach(
              path ->
                  changes.put(
                      path,
                      deletes
                          ? Event.FileChanged.Change.DELETED
                          : Event.FileChanged.Change.MODIFIED));
    } else if (call.kind() == ToolCall.Kind.EDIT) {
      diffs()
          .forEach(
              diff ->
                  changes.put(
                      diff.string("path"),
                      diff.string("oldText").isEmpty()
                          ? Event.FileChanged.Change.ADDED
                          : Event.FileChanged.Change.MODIFIED));
    }
    String output =
        Records.text(Json.of(fields.list("content").stream().map(b -> b.get("content")).toList()));
    AcpDecoder.ToolEnd end =
        decoder.toolEnd(
            fields,
            call,
            new AcpDecoder.ToolEnd(failed || denied, output, OptionalInt.empty(), changes),
            out.within(parent));
    Out own = out.within(parent);
    if (!end.failed()) {
      end.changes()
          .forEach((path, change) -> own.fileChanged(Records.absolute(path, directory), change));
    }
    own.toolFinished(
        id, Records.status(end.failed(), end.exitCode()), end.output(), end.exitCode());
  }

  /** The call for events and for the host, with absolute paths. */
  ToolCall reported() {
    return AcpPaths.absolute(call(), directory);
  }

  /** The call, with its paths as the agent gave them. */
  ToolCall call() {
    ToolCall.Kind kind =
        switch (fields.string("kind")) {
          case "read" -> ToolCall.Kind.READ;
          case "search" -> ToolCall.Kind.SEARCH;
          case "edit", "delete", "move" -> ToolCall.Kind.EDIT;
          case "execute" -> ToolCall.Kind.SHELL;
          case "fetch" -> ToolCall.Kind.WEB;
          default -> ToolCall.Kind.OTHER;
        };
    String name = fields.string("name").isEmpty() ? "unknown" : fields.string("name");
    ToolCall call = Records.toolCall(id, kind, name, fields.get("rawInput"));
    List<String> paths =
        Stream.concat(fields.list("locations").stream(), diffs().stream())
            .map(place -> place.string("path"))
            .filter(path -> !path.isEmpty())
            .distinct()
            .toList();
    return decoder.toolCall(
        fields,
        paths.isEmpty() ? call : new ToolCall(id, kind, name, call.command(), paths, call.input()));
  }

  private List<Json> diffs() {
    return fields.list("content").stream()
        .filter(block -> block.string("type").equals("diff") && !block.string("path").isEmpty())
        .toList();
  }

  /** The agent's own unified diff, or else one made from the old and the new texts. */
  String diff() {
    Matcher header = DIFF_HEADER.matcher(ownDiff);
    return decoder.diff(
        fields,
        header.find()
            ? ownDiff.substring(header.start())
            : diffs().stream().map(this::unified).collect(Collectors.joining()));
  }

  private String unified(Json diff) {
    String path = Records.absolute(diff.string("path"), directory);
    return diff.string("oldText").isEmpty()
        ? Diffs.added(path, diff.string("newText"))
        : Diffs.of(path, diff.string("oldText"), diff.string("newText"));
  }
}
