package dev.agentcli;

/**
 * The key of a setting that only one engine has. Any other engine refuses it.
 *
 * @param engine the id of the engine that declares it
 */
public record EngineOption<T>(String engine, String name, Class<T> type) {}
