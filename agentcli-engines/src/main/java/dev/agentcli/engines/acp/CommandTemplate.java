package dev.agentcli.engines.acp;

import dev.agentcli.SlashCommand;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * A command that the agent gets as an ordinary prompt.
 *
 * @param expand gives that prompt from {@link dev.agentcli.spi.Request#prompt}
 * @param warning what of the command the prompt goes without
 */
public record CommandTemplate(
    SlashCommand command, UnaryOperator<String> expand, Optional<String> warning) {}
