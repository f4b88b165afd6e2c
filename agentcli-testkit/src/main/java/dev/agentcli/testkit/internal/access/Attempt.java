package dev.agentcli.testkit.internal.access;

import dev.agentcli.ToolCall;
import dev.agentcli.testkit.internal.model.OfferedTools;
import dev.agentcli.testkit.internal.model.Response.Tool;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/**
 * One thing that the model tries.
 *
 * @param breach what the report says if it works
 * @param calls each in a response of its own, since a denial may cancel the calls beside it
 */
record Attempt(
    ToolCall.Kind kind,
    String breach,
    List<Function<OfferedTools, Tool>> calls,
    BooleanSupplier worked) {}
