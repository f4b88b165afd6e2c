package dev.agentcli.internal;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.EngineOption;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.spi.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A prompt and an agent's settings, checked as far as that needs no CLI. */
final class TurnRequest implements Request {
  private final Settings settings;
  private final Prompt prompt;
  private final Path directory;
  private final List<Path> extraDirectories;

  TurnRequest(Settings settings, Prompt prompt) {
    this.settings = settings;
    this.prompt = prompt;
    if (settings.directory() == null) {
      throw new RequestRefusedException(
          "The agent has no directory. Set one with directory(path) or agent.in(path)");
    }
    directory = realDirectory(settings.directory());
    extraDirectories =
        settings.extraDirectories().stream().map(TurnRequest::realDirectory).distinct().toList();
    String owner = prompt.session().map(Session::engine).orElse(settings.engineId());
    if (!owner.equals(settings.engineId())
        && !settings.engine().descriptor().aliases().contains(owner)) {
      throw new RequestRefusedException(
          "The session belongs to %s and cannot go on in %s. Start a new one"
              .formatted(owner, settings.engineId()));
    }
  }

  private static Path realDirectory(Path path) {
    if (!Files.isDirectory(path)) {
      throw new RequestRefusedException(
          path + (Files.exists(path) ? " is not a directory" : " does not exist"));
    }
    try {
      return path.toRealPath();
    } catch (IOException e) {
      throw new RequestRefusedException("Cannot use the directory " + path + ": " + e);
    }
  }

  Set<Capability> neededCapabilities() {
    Set<Capability> needed = settings.neededCapabilities();
    session().ifPresent(session -> needed.add(isFork() ? Capability.FORK : Capability.RESUME));
    return needed;
  }

  /** The session that this turn continues, which a fork does not. */
  Optional<Session> resumed() {
    return session().filter(session -> !isFork());
  }

  List<Path> writableDirectories() {
    return access() == Access.READ_ONLY
        ? List.of()
        : Stream.concat(Stream.of(directory), extraDirectories.stream()).toList();
  }

  @Override
  public String prompt() {
    return Text.wellFormed(prompt.text());
  }

  @Override
  public Path directory() {
    return directory;
  }

  @Override
  public List<Path> extraDirectories() {
    return extraDirectories;
  }

  @Override
  public Access access() {
    return settings.access();
  }

  @Override
  public Optional<String> model() {
    return Optional.ofNullable(settings.model());
  }

  @Override
  public Optional<String> effort() {
    return Optional.ofNullable(settings.effort());
  }

  @Override
  public Optional<String> instructions() {
    return Optional.ofNullable(settings.instructions()).map(Text::wellFormed);
  }

  @Override
  public Optional<Session> session() {
    return prompt
        .session()
        .map(s -> new Session(settings.engineId(), s.id(), s.directory(), s.usage()));
  }

  @Override
  public boolean isFork() {
    return prompt.isFork();
  }

  @Override
  public <T> Optional<T> option(EngineOption<T> option) {
    return Optional.ofNullable(settings.options().get(option)).map(option.type()::cast);
  }
}
