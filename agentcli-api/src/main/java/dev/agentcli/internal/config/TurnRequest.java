package dev.agentcli.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Access;
import dev.agentcli.Attachment;
import dev.agentcli.Capability;
import dev.agentcli.Commands;
import dev.agentcli.EngineOption;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.internal.answer.AnswerClasses;
import dev.agentcli.internal.answer.AnswerSchema;
import dev.agentcli.internal.io.Text;
import dev.agentcli.spi.CommandRules;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Sandbox;
import java.math.BigDecimal;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A prompt and an agent's settings, checked as far as that needs no CLI. */
public final class TurnRequest implements Request {
  private static final String NO_SHELL =
      "You have no shell here, so do not try to run commands. Say which ones the user should run.";

  private static final String PLANNING =
      "\n\n<planning>For this message only, you cannot change anything. Look into the task, and answer with a plan for it. You may be asked to carry it out later.</planning>";
  private static final Pattern INSTRUCTIONS =
      Pattern.compile("\\A<instructions>\\n.*?\\n</instructions>\\n\\n", Pattern.DOTALL);

  /** The longest delay that a timer in Node.js takes is 2^31 ms. */
  private static final Duration LONGEST_CALL = Duration.ofDays(24);

  private final Settings settings;
  private final Task task;
  private final @Nullable Prompt prompt;
  private final Optional<Session> session;
  private final @Nullable AnswerSchema answer;
  private final boolean typed;
  private final boolean conversation;
  private final Path directory;
  private final List<Path> extraDirectories;
  private volatile @Nullable Supplier<? extends ProcessServices> services;

  public TurnRequest(
      Settings settings, Prompt prompt, @Nullable Class<?> answerClass, boolean conversation) {
    this(
        prompt.isPlanning() ? settings.forPlanning() : settings,
        prompt.command().isPresent() ? Task.RUN_COMMAND : Task.PROMPT,
        prompt,
        prompt.session(),
        answerClass,
        conversation);
  }

  /** With no prompt: for a task that needs none, or a process that is started before its first. */
  public static TurnRequest of(
      Task task, Settings settings, @Nullable Session session, boolean conversation) {
    return new TurnRequest(settings, task, null, Optional.ofNullable(session), null, conversation);
  }

  private TurnRequest(
      Settings settings,
      Task task,
      @Nullable Prompt prompt,
      Optional<Session> session,
      @Nullable Class<?> answerClass,
      boolean conversation) {
    this.settings = settings.inSession();
    this.task = task;
    this.prompt = prompt;
    this.session = session;
    this.conversation = conversation;
    typed = answerClass != null;
    Optional<Json> schema = Optional.ofNullable(prompt).flatMap(Prompt::schema);
    if (settings.directory == null) {
      throw new RequestRefusedException(
          "The agent has no directory. Set one with directory(path) or agent.in(path)");
    }
    List<Path> named =
        Stream.concat(Stream.of(settings.directory), settings.extraDirectories.stream()).toList();
    this.settings.session().ifPresent(far -> far.use(named, mayWrite()));
    List<Path> real =
        this.settings.reading(
            "directories", () -> named.stream().map(this::realDirectory).toList());
    directory = real.get(0);
    extraDirectories = real.stream().skip(1).distinct().toList();
    String owner = session.map(Session::engine).orElse(settings.engineId());
    if (!owner.equals(settings.engineId())
        && !settings.engine.descriptor().aliases().contains(owner)) {
      throw new RequestRefusedException(
          "The session belongs to %s and cannot go on in %s. Start a new one"
              .formatted(owner, settings.engineId()));
    }
    if (settings.ephemeral && (conversation || session.isPresent())) {
      throw new RequestRefusedException(
          "An ephemeral turn has no transcript, so it cannot be part of a session or a conversation");
    }
    if (answerClass != null && schema.isPresent()) {
      throw new RequestRefusedException(
          "The prompt has a schema, and a class was asked for too. Give one of them");
    }
    answer =
        answerClass != null
            ? AnswerClasses.schemaOf(answerClass)
            : schema.map(given -> new AnswerSchema(given, null)).orElse(null);
  }

  private TurnRequest(TurnRequest turn) {
    settings = turn.settings;
    task = Task.PROMPT;
    prompt = null;
    session = turn.session;
    typed = false;
    answer = null;
    conversation = turn.conversation;
    directory = turn.directory;
    extraDirectories = turn.extraDirectories;
    services = turn.services;
  }

  /** The same settings and session with no prompt, for a process that waits for one. */
  public TurnRequest withoutPrompt() {
    return new TurnRequest(this);
  }

  /** The prompt of a request that the host can see. */
  public Prompt asked() {
    return prompt != null ? prompt : Prompt.command("compact", "");
  }

  public boolean callsModel() {
    return task == Task.PROMPT || task == Task.RUN_COMMAND || task == Task.COMPACT;
  }

  /** A stored prompt as the user gave it, without what was put around it. */
  public String asTyped(String stored) {
    return INSTRUCTIONS.matcher(stored).replaceFirst("").replace(PLANNING, "");
  }

  @Override
  public Task task() {
    return task;
  }

  @Override
  public Optional<String> command() {
    return Optional.ofNullable(prompt).flatMap(Prompt::command);
  }

  @Override
  public Optional<String> forkBefore() {
    return Optional.ofNullable(prompt).flatMap(Prompt::forkBefore);
  }

  @Override
  public boolean hasQuestionHandler() {
    return settings.questions != null;
  }

  public Settings settings() {
    return settings;
  }

  /** Whether the answer is read as a class. */
  public boolean isTyped() {
    return typed;
  }

  private Path realDirectory(Path path) {
    Optional<Machine.Entry> entry = settings.machine().entry(path);
    if (entry.filter(found -> found.kind() == Machine.Kind.DIRECTORY).isEmpty()) {
      throw new RequestRefusedException(
          PathText.of(path) + (entry.isPresent() ? " is not a directory" : " does not exist"));
    }
    return entry.get().realPath();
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
    forkBefore().ifPresent(message -> needed.add(Capability.FORK_AT));
    needed.addAll(
        switch (task) {
          case PROMPT -> Set.of();
          case RUN_COMMAND, LIST_COMMANDS -> Set.of(Capability.SLASH_COMMANDS);
          case COMPACT -> Set.of(Capability.COMPACT);
          case LIST_SESSIONS -> Set.of(Capability.SESSION_LIST);
          case READ_HISTORY -> Set.of(Capability.SESSION_HISTORY);
          case DELETE_SESSION -> Set.of(Capability.SESSION_DELETE);
        });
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

  /** A named or approved call can write even at READ_ONLY. */
  public List<Path> writableDirectories() {
    return (task == Task.PROMPT || task == Task.RUN_COMMAND) && mayWrite() ? roots() : List.of();
  }

  private boolean mayWrite() {
    return access() != Access.READ_ONLY || hasApprovalHandler() || !allowedCommands().isEmpty();
  }

  public List<Path> roots() {
    return Stream.concat(Stream.of(directory), extraDirectories.stream()).toList();
  }

  /** Whether a path that the CLI names exists and really lies in one of the directories. */
  public boolean contains(String path) {
    try {
      return settings
          .machine()
          .entry(PathText.resolve(directory, path))
          .filter(entry -> roots().stream().anyMatch(entry.realPath()::startsWith))
          .isPresent();
    } catch (InvalidPathException e) {
      return false;
    }
  }

  @Override
  public String prompt() {
    if (prompt == null) {
      return "";
    }
    StringBuilder text = new StringBuilder(prompt.text());
    for (Attachment file : prompt.attachments()) {
      if (file.isText()) {
        text.append("\n\n<attachment name=").append(Json.of(file.name())).append(">\n");
        text.append(Text.withoutBom(new String(file.bytes(), UTF_8))).append("\n</attachment>");
      }
    }
    return Text.wellFormed(text.append(prompt.isPlanning() ? PLANNING : "").toString());
  }

  @Override
  public Optional<String> instructions() {
    Optional<String> own = Optional.ofNullable(settings.instructions).map(Text::wellFormed);
    return services().lacksSandbox() && !hasShell()
        ? Optional.of(own.map(text -> NO_SHELL + "\n\n" + text).orElse(NO_SHELL))
        : own;
  }

  @Override
  public Optional<Session> session() {
    return session.map(s -> new Session(settings.engineId(), s.id(), s.directory(), s.usage()));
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
    return prompt != null && prompt.isFork();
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
    return settings.namedCommands;
  }

  @Override
  public Commands commands() {
    return settings.commands;
  }

  @Override
  public boolean offerShell(CommandRules rules) {
    return services().offerShell(rules);
  }

  @Override
  public boolean hasShell() {
    return services().hasShell();
  }

  @Override
  public Sandbox.Policy commandPolicy(CommandRules rules) {
    return services().commandPolicy(rules);
  }

  @Override
  public boolean allowsNetwork() {
    return settings.network;
  }

  @Override
  public List<McpServer> mcpServers() {
    return settings.tools.isEmpty() && !hasShell()
        ? settings.mcpServers
        : Stream.concat(settings.mcpServers.stream(), Stream.of(hostServer().toolServer()))
            .toList();
  }

  @Override
  public List<McpServer> externalMcpServers() {
    return settings.mcpServers;
  }

  @Override
  public List<HostTool> hostTools() {
    return settings.tools;
  }

  @Override
  public boolean hasBeforeTool() {
    return settings.beforeTool != null;
  }

  @Override
  public Duration callTimeout() {
    return Collections.min(List.of(settings.timeout.plusMinutes(1), LONGEST_CALL));
  }

  /** Says what the process that gets this request has from the loop. */
  public void serveFrom(Supplier<? extends ProcessServices> current) {
    services = current;
  }

  private ProcessServices services() {
    return Objects.requireNonNull(services).get();
  }

  @Override
  public HostServer hostServer() {
    return services().hostServer();
  }

  @Override
  public List<String> arguments() {
    return settings.arguments;
  }

  @Override
  public Optional<Json> schema() {
    return answer().map(AnswerSchema::forEngine);
  }

  @Override
  public List<Attachment> attachments() {
    return prompt == null
        ? List.of()
        : prompt.attachments().stream().filter(file -> !file.isText()).toList();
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
