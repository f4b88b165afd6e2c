package dev.agentcli.testkit;

/**
 * The answer that a {@link FakeAgent} got when it asked for approval.
 *
 * @param subject the command, the file's path from the turn's directory, or an MCP server and its
 *     tool as {@code server/tool}. It may be "" in a replay.
 * @param reason of a denial. It is "" where the CLI is not told one.
 */
public record Decision(String subject, boolean allowed, String reason) {}
