package dev.agentcli;

/**
 * An action that the CLI reported as denied. Not every CLI reports every denial.
 *
 * @param tool the vendor's name for the tool or the permission
 * @param detail the command, the path or the CLI's message; may be empty
 */
public record Denial(String tool, String detail) {}
