package dev.agentcli.testkit;

/**
 * The answer that a {@link FakeAgent} got when it asked for approval.
 *
 * @param subject the command, the file's path from the turn's directory, or an MCP server and its
 *     tool as {@code server/tool}
 * @param reason of a denial. Only Claude Code is told one, so on the others it is "".
 */
public record Decision(String subject, boolean allowed, String reason) {}
