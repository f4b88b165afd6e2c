package dev.agentcli.engines.acp;

/**
 * Where one agent differs from the Agent Client Protocol, or says more than it. An instance serves
 * one process.
 *
 * @param traits what is constant
 * @param decoder what the agent's messages mean
 * @param policy what we ask of the agent, and what we allow it
 */
public record AcpDialect(AcpTraits traits, AcpDecoder decoder, AcpPolicy policy) {}
