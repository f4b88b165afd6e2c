package dev.agentcli;

import dev.agentcli.spi.Engine;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeMap;

/**
 * The engines that {@link ServiceLoader} finds. Immutable and thread-safe.
 *
 * <pre>{@code
 * Engines engines = Engines.load();
 * for (String id : engines.ids()) System.out.println(id + " " + engines.status(id).version());
 * }</pre>
 */
public final class Engines {
  private final Map<String, Engine> byName;

  private Engines(Map<String, Engine> byName) {
    this.byName = byName;
  }

  /** The engines that agentcli's own class loader sees. */
  public static Engines load() {
    return load(Engines.class.getClassLoader());
  }

  /**
   * The engines that this class loader sees.
   *
   * @throws AgentException if two of them claim one id or alias
   */
  public static Engines load(ClassLoader loader) {
    Map<String, Engine> byName = new TreeMap<>();
    for (Engine engine : ServiceLoader.load(Engine.class, loader)) {
      Set<String> names = new LinkedHashSet<>(List.of(engine.descriptor().id()));
      names.addAll(engine.descriptor().aliases());
      for (String name : names) {
        Engine other = byName.putIfAbsent(name, engine);
        if (other != null) {
          throw new AgentException(
              "The engine id '%s' is claimed by both %s and %s. Remove one of them"
                  .formatted(name, other.getClass().getName(), engine.getClass().getName()));
        }
      }
    }
    return new Engines(byName);
  }

  /** The ids in alphabetical order, without aliases. */
  public List<String> ids() {
    return byName.values().stream().map(e -> e.descriptor().id()).distinct().sorted().toList();
  }

  /**
   * The engine with this id or alias.
   *
   * @throws RequestRefusedException if there is none
   */
  public Engine engine(String id) {
    Engine engine = byName.get(id);
    if (engine == null) {
      String cure =
          byName.isEmpty()
              ? "Add the dependency dev.agentcli:agentcli-engines"
              : "The engines are " + String.join(", ", ids());
      throw new RequestRefusedException("There is no engine '" + id + "'. " + cure);
    }
    return engine;
  }

  /** As {@link Agent#status()}, with default settings. */
  public EngineStatus status(String id) {
    return Agent.builder(engine(id)).build().status();
  }

  /** As {@link Agent#models()}, with default settings. */
  public List<Model> models(String id) {
    return Agent.builder(engine(id)).build().models();
  }
}
