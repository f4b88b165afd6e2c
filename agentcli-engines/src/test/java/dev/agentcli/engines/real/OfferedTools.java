package dev.agentcli.engines.real;

import dev.agentcli.Json;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedModel;
import java.util.Optional;
import java.util.stream.Stream;

/** Each CLI offers a host's tool to its model under another prefix or namespace. */
final class OfferedTools {
  private OfferedTools() {}

  /** Adds a call of the tool whose name ends so, if the request offers it with no search step. */
  static Optional<Reply> call(Reply reply, ScriptedModel.Request request, String tool, Json input) {
    return call(reply, request.body().get("tools"), "", tool, input);
  }

  private static Optional<Reply> call(
      Reply reply, Json offered, String namespace, String tool, Json input) {
    String name = offered.string("name");
    if (name.endsWith(tool) && !offered.isTrue("defer_loading")) {
      return Optional.of(reply.andNamespacedToolCall(namespace, name, input));
    }
    String inner = offered.string("type").equals("namespace") ? name : namespace;
    return Stream.concat(offered.list().stream(), offered.fields().values().stream())
        .flatMap(part -> call(reply, part, inner, tool, input).stream())
        .findFirst();
  }
}
