package dev.agentcli.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Access;
import dev.agentcli.Attachment;
import dev.agentcli.Capability;
import dev.agentcli.EngineOption;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.internal.answer.AnswerClasses;
import dev.agentcli.internal.answer.AnswerSchema;
import dev.agentcli.internal.io.Text;
import dev.agentcli.spi.Request;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A prompt and an agent's settings, checked as far as that needs no CLI. */
public final class TurnRequest implements Request {
  private final Settings settings;
  private final Prompt prompt;
  private final boolean hasPrompt;
  private final @Nullable AnswerSchema answer;
  private final boolean conversation;
  private final Path directory;
  private final List<Path> extraDirectories;

  public TurnRequest(
      Settings settings, Prompt prompt, @Nullable Class<?> answerClass, boolean conversation) {
    this.settings = settings;
    this.prompt = prompt;
    this.conversation = conversation;
    hasPrompt = true;
    if (settings.directory == null) {
      throw new RequestRefusedException(
          "The agent has no directory. Set one with directory(path) or agent.in(path)");
    }
    directory = realDirectory(settings.directory);
    extraDirectories =
        settings.extraDirectories.stream().map(TurnRequest::realDirectory).distinct().toList();
    String owner = prompt.session().map(Session::engine).orElse(settings.engineId());
    if (!owner.equals(settings.engineId())
        && !settings.engine.descriptor().aliases().contains(owner)) {
      throw new RequestRefusedException(
          "The session belongs to %s and cannot go on in %s. Start a new one"
              .formatted(owner, settings.engineId()));
    }
    if (settings.ephemeral && (conversation || prompt.session().isPresent())) {
      throw new RequestRefusedException(
          "An ephemeral turn has no transcript, so it cannot be part of a session or a conversation");
    }
    if (answerClass != null && prompt.schema().isPresent()) {
      throw new RequestRefusedException(
          "The prompt has a schema, and a class was asked for too. Give one of them");
    }
    answer =
        answerClass != null
            ? AnswerClasses.schemaOf(answerClass)
            : prompt.schema().map(schema -> new AnswerSchema(schema, null)).orElse(null);
  }

  private TurnRequest(TurnRequest turn) {
    settings = turn.settings;
    prompt = turn.prompt.session().map(Prompt.of("none")::resuming).orElse(Prompt.of("none"));
    hasPrompt = false;
    answer = null;
    conversation = turn.conversation;
    directory = turn.directory;
    extraDirectories = turn.extraDirectories;
  }

  /** The same settings and session with no prompt, for a process that waits for one. */
  public TurnRequest withoutPrompt() {
    return new TurnRequest(this);
  }

  public boolean hasPrompt() {
    return hasPrompt;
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

  @Override
  public Map<String, String> variables() {
    return settings.environment.variables();
  }

  @Override
  public Set<Capability> needs() {
    Set<Capability> needed = settings.neededCapabilities();
    session().ifPresent(session -> needed.add(isFork() ? Capability.FORK : Capability.RESUME));
    attachments()
        .forEach(
            attachment -> needed.add(attachment.isImage() ? Capability.IMAGES : Capability.PDFS));
    answer().ifPresent(schema -> needed.add(Capability.SCHEMA));
    if (conversation) {
      needed.add(Capability.RESUME);
    }
    return needed;
  }

  /** The session that this turn continues, which a fork does not. */
  public Optional<Session> resumed() {
    return session().filter(session -> !isFork());
  }

  public Optional<AnswerSchema> answer() {
    return Optional.ofNullable(answer);
  }

  /** An approved call can write even at READ_ONLY. */
  public List<Path> writableDirectories() {
    return access() == Access.READ_ONLY && !hasApprovalHandler() ? List.of() : roots();
  }

  private List<Path> roots() {
    return Stream.concat(Stream.of(directory), extraDirectories.stream()).toList();
  }

  /** Whether a path that the CLI names exists and really lies in one of the directories. */
  public boolean contains(String path) {
    try {
      return roots().stream().anyMatch(directory.resolve(path).toRealPath()::startsWith);
    } catch (IOException | InvalidPathException e) {
      return false;
    }
  }

  @Override
  public String prompt() {
    if (!hasPrompt) {
      return "";
    }
    StringBuilder text = new StringBuilder(prompt.text());
    for (Attachment file : prompt.attachments()) {
      if (file.isText()) {
        text.append("\n\n<attachment name=").append(Json.of(file.name())).append(">\n");
        text.append(Text.withoutBom(new String(file.bytes(), UTF_8))).append("\n</attachment>");
      }
    }
    return Text.wellFormed(text.toString());
  }

  @Override
  public Optional<String> instructions() {
    return Optional.ofNullable(settings.instructions).map(Text::wellFormed);
  }

  @Override
  public Optional<Session> session() {
    return prompt
        .session()
        .map(s -> new Session(settings.engineId(), s.id(), s.directory(), s.usage()));
  }

  @Override
  public <T> Optional<T> option(EngineOption<T> option) {
    return Optional.ofNullable(settings.options.get(option)).map(option.type()::cast);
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
    return settings.access;
  }

  @Override
  public Optional<String> model() {
    return Optional.ofNullable(settings.model);
  }

  @Override
  public Optional<String> effort() {
    return Optional.ofNullable(settings.effort);
  }

  @Override
  public boolean isFork() {
    return prompt.isFork();
  }

  @Override
  public boolean isConversation() {
    return conversation;
  }

  @Override
  public boolean isStreaming() {
    return settings.streaming;
  }

  @Override
  public boolean hasApprovalHandler() {
    return settings.approvals != null;
  }

  @Override
  public List<List<String>> allowedCommands() {
    return settings.commands;
  }

  @Override
  public boolean allowsNetwork() {
    return settings.network;
  }

  @Override
  public List<McpServer> mcpServers() {
    return settings.mcpServers;
  }

  @Override
  public Optional<Json> schema() {
    return answer().map(AnswerSchema::forEngine);
  }

  @Override
  public List<Attachment> attachments() {
    return prompt.attachments().stream().filter(file -> !file.isText()).toList();
  }

  @Override
  public Optional<BigDecimal> maxCost() {
    return settings.maxCost;
  }

  @Override
  public OptionalLong maxTokens() {
    return settings.maxTokens;
  }

  @Override
  public OptionalInt maxSteps() {
    return settings.maxSteps;
  }

  @Override
  public boolean isUntrusted() {
    return settings.untrusted;
  }

  @Override
  public boolean isEphemeral() {
    return settings.ephemeral;
  }
}
