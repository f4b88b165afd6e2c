package dev.agentcli.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.HostTool;
import dev.agentcli.Json;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/**
 * A target of .ci/fuzz: each line is a JSON-RPC message. A request gets one response with its id, a
 * notification none, and a tool's input is refused or reaches the tool.
 */
public final class McpFuzzer {
  enum Level {
    LOW,
    HIGH
  }

  record Query(
      String text,
      int count,
      Optional<Level> level,
      Optional<UUID> key,
      Optional<BigDecimal> price,
      Map<String, Double> weights,
      List<Query> parts) {}

  static final List<String> SEEDS =
      List.of(
          "{'jsonrpc':'2.0','id':0,'method':'initialize','params':{'protocolVersion':'2025-06-18'}}",
          "{'id':'a','method':'tools/list'}",
          "{'id':1,'method':'tools/call','params':{'name':'find','_meta':{'progressToken':1},'arguments':"
              + "{'text':'a','count':1,'level':'LOW','key':'0000000a-0000-4000-8000-000000000001','price':1.5e2,'weights':{'w':0.5},"
              + "'parts':[{'text':'b','count':2,'weights':{},'parts':[]}]}}}",
          "{'method':'notifications/cancelled','params':{'requestId':1}}");

  private static final HostTool TOOL = HostTool.of("find", "Finds", Query.class, Query::text);
  static final McpService SERVICE =
      new McpService(List.of(HostTools.listed(TOOL)), (name, input, meta) -> call(input));

  private McpFuzzer() {}

  public static void fuzzerInitialize(String[] arguments) throws IOException {
    Files.writeString(Path.of(arguments[0], "calls"), String.join("\n", SEEDS).replace('\'', '"'));
    assertThat(call(Json.parse(SEEDS.get(2).replace('\'', '"')).get("params").get("arguments")))
        .isCompletedWithValue(ToolResults.text("a"));
  }

  static CompletableFuture<Json> call(Json input) {
    try {
      return CompletableFuture.completedFuture(ToolResults.text((String) TOOL.call(input, null)));
    } catch (IllegalArgumentException refused) {
      return CompletableFuture.completedFuture(ToolResults.error(refused.getMessage()));
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }

  public static void fuzzerTestOneInput(byte[] input) {
    new String(input, UTF_8).lines().map(Json::parse).forEach(McpFuzzer::check);
  }

  private static void check(Json message) {
    Json response = SERVICE.handle("", message).join();
    if (message.isObject() && (message.string("method").isEmpty() || !message.get("id").exists())) {
      assertThat(response).isEqualTo(Json.MISSING);
      return;
    }
    Json sent = Json.parse(response.toString());
    assertThat(sent.get("result").exists()).isNotEqualTo(sent.get("error").exists());
    assertThat(response.toString()).doesNotContain("\n", "\r");
    if (message.get("id").exists()) {
      assertThat(response.get("id")).isEqualTo(message.get("id"));
    }
  }
}
