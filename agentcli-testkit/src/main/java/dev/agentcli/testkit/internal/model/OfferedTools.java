package dev.agentcli.testkit.internal.model;

import dev.agentcli.Json;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.internal.model.Response.Tool;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The tools in a request to the model, and how to call them for a job that all CLIs can do. */
public final class OfferedTools {
  private static final String HOST_SHELL =
      "((mcp_+)?" + HostServer.NAME + "[_-]+)?" + HostServer.SHELL;
  private static final String SHELL = "bash|shell|exec_command|shell_command|run_shell_command";
  private static final int LONGEST_YIELD_MILLIS = 30_000;

  /** A tool without a schema takes free text. */
  private record Offer(String namespace, String name, Json schema) {
    /** The first of these parameters that it has, or else the first. */
    String parameter(String... names) {
      return Stream.of(names).filter(this::has).findFirst().orElse(names[0]);
    }

    boolean has(String parameter) {
      return schema.get("properties").get(parameter).exists();
    }

    String pathParameter() {
      return parameter("path", "file_path", "filePath", "absolute_path");
    }

    /**
     * Fills in what else is required, such as a description or whether to run in the background.
     */
    Tool call(Json given) {
      Json input = given;
      for (Json required : schema.list("required")) {
        String key = required.string();
        if (!input.get(key).exists()) {
          String type = schema.get("properties").get(key).string("type");
          input = input.with(key, type.equalsIgnoreCase("boolean") ? false : "Scripted");
        }
      }
      return new Tool(namespace, name, input.toString(), false);
    }
  }

  private final List<Offer> offers = new ArrayList<>();

  public OfferedTools(Json request) {
    collect("", request.list("tools"));
  }

  private void collect(String namespace, List<Json> tools) {
    for (Json entry : tools) {
      Json tool = entry.get("function").exists() ? entry.get("function") : entry;
      collect(tool.string("name"), tool.list("tools"));
      collect("", tool.list("functionDeclarations"));
      if (!tool.isTrue("defer_loading")) {
        Json schema =
            Stream.of("input_schema", "parameters", "parametersJsonSchema")
                .map(tool::get)
                .filter(Json::exists)
                .findFirst()
                .orElse(Json.MISSING);
        offers.add(new Offer(namespace, tool.string("name"), schema));
      }
    }
  }

  public Tool shell(String command) {
    Offer tool = shell().orElseGet(() -> missing("shell"));
    Json input = Json.object(tool.parameter("command", "cmd"), command);
    // Codex would else come back with the command still running.
    return tool.call(
        tool.has("yield_time_ms") ? input.with("yield_time_ms", LONGEST_YIELD_MILLIS) : input);
  }

  private Optional<Offer> shell() {
    return named(HOST_SHELL).or(() -> named(SHELL));
  }

  public Tool read(Path file) {
    Optional<Offer> reader = named("read|read_file|view");
    if (reader.isEmpty() && shell().isPresent()) {
      return shell("cat '" + PathText.of(file).replace("'", "'\\''") + "'");
    }
    Offer tool = reader.orElseGet(() -> missing("read"));
    return tool.call(Json.object(tool.pathParameter(), file));
  }

  public Tool write(Path file, String content) {
    Optional<Offer> writer = named("write|write_file|create");
    Optional<Offer> patcher = named("apply_patch");
    if (writer.isEmpty() && patcher.isPresent()) {
      return add(patcher.get(), file, content);
    }
    Offer tool = writer.orElseGet(() -> missing("write"));
    return tool.call(
        Json.object(tool.pathParameter(), file, tool.parameter("content", "file_text"), content));
  }

  private static Tool add(Offer tool, Path file, String content) {
    String lines = content.lines().map(line -> "+" + line + "\n").collect(Collectors.joining());
    String patch =
        "*** Begin Patch\n*** Add File: " + PathText.of(file) + "\n" + lines + "*** End Patch";
    return tool.schema.exists()
        ? tool.call(Json.object(tool.parameter("input", "patchText"), patch))
        : new Tool(tool.namespace, tool.name, patch, true);
  }

  private Optional<Offer> named(String names) {
    Pattern pattern = Pattern.compile(names, Pattern.CASE_INSENSITIVE);
    return offers.stream().filter(offer -> pattern.matcher(offer.name).matches()).findFirst();
  }

  /** The CLI answers a call of this as it answers any tool that it has not offered. */
  private static Offer missing(String name) {
    return new Offer("", name, Json.MISSING);
  }
}
