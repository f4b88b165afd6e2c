package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.SlashCommand;
import dev.agentcli.engines.OpenCodeOptions;
import dev.agentcli.engines.acp.CommandTemplate;
import dev.agentcli.engines.common.plan.Frontmatter;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RepositoryText;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The user's and the repository's commands and skills, each as an ordinary prompt. OpenCode itself
 * would run their shell commands and read their files past every rule, and version 2 would run the
 * turn unseen.
 */
final class OpenCodeCommands {
  private final Plan plan;
  private final Request request;
  private final OpenCodeSettings user;
  private final OpenCodeContext repository;

  /** Reads the user's files, whose links may lead anywhere. */
  private final RepositoryText anywhere;

  /** A later one takes the place of its namesake. */
  private final Map<String, CommandTemplate> found = new TreeMap<>();

  OpenCodeCommands(Plan plan) {
    this.plan = plan;
    request = plan.request();
    user = OpenCodeSettings.read(plan.probes(), RunConfig.ofHost(request));
    repository = new OpenCodeContext(plan, user);
    anywhere =
        new RepositoryText(
            Objects.requireNonNull(user.folders().get(0).getRoot()), plan.probes(), plan.leftOut());
  }

  List<CommandTemplate> all() {
    addSkills();
    addCommands(user, OpenCodeSettings.files(plan.probes()), anywhere);
    addCommands(repository.settings, repository.layerFiles, repository.text);
    return List.copyOf(found.values());
  }

  private void addSkills() {
    // What the user names by a relative path is the repository's.
    List<Path> relative =
        user.skills().stream()
            .filter(entry -> !entry.matches("(?s)(https?://|~/|/|\\w:).*"))
            .flatMap(entry -> anywhere.resolve(request.directory(), entry).stream())
            .toList();
    String agent =
        request
            .option(OpenCodeOptions.AGENT)
            .or(repository.settings::defaultAgent)
            .or(user::defaultAgent)
            .orElse("build");
    List<AgentProfile> profiles =
        Stream.of(user, repository.settings)
            .map(its -> AgentProfile.of(its.layers(), agent))
            .toList();
    for (Path folder : repository.usersSkills()) {
      if (!relative.contains(folder)) {
        addSkills(folder, anywhere, profiles);
      } else if (!request.isUntrusted()) {
        addSkills(folder, repository.text, profiles);
      }
    }
    repository.skills().forEach(folder -> addSkills(folder, repository.text, profiles));
  }

  private void addSkills(Path source, RepositoryText text, List<AgentProfile> profiles) {
    for (Path file : text.files(source, "SKILL.md")) {
      Path folder = Objects.requireNonNull(file.getParent());
      Frontmatter skill = Frontmatter.of(text.read(file).orElse(""));
      String name = skill.text("name").isEmpty() ? PathText.name(folder) : skill.text("name");
      if (PathText.name(file).equals("SKILL.md")
          && !user.denies("skill", PathText.name(folder))
          && !skill.body().isBlank()
          && profiles.stream()
              .noneMatch(
                  its -> its.denies("skill", name) || its.denies("skill", PathText.name(folder)))) {
        String body =
            "%s\n\nThis skill's relative paths start at %s"
                .formatted(skill.body().strip(), PathText.of(folder));
        add(name, skill::text, prompt -> (body + "\n\n" + prompt).strip(), body, List.of());
      }
    }
  }

  private void addCommands(OpenCodeSettings settings, List<Path> files, RepositoryText text) {
    for (int index = 0; index < settings.layers().size(); index++) {
      Json layer = settings.layers().get(index);
      Path folder =
          index < files.size()
              ? Objects.requireNonNullElse(files.get(index).getParent(), request.directory())
              : request.directory();
      for (String key : List.of("command", "commands")) {
        layer
            .get(key)
            .fields()
            .forEach(
                (name, command) ->
                    addCommand(
                        name,
                        field -> command.isTrue(field) ? "true" : command.string(field),
                        OpenCodeContext.filled(command.string("template"), folder, text)));
      }
    }
    for (Path own : settings.folders()) {
      for (Path folder : List.of(own.resolve("command"), own.resolve("commands"))) {
        for (Path file : text.files(folder, ".md")) {
          String name = PathText.of(folder.relativize(file)).replace('\\', '/');
          Frontmatter command = Frontmatter.of(text.read(file).orElse(""));
          addCommand(name.replaceFirst("\\.md$", ""), command::text, command.body());
        }
      }
    }
  }

  private void addCommand(String name, UnaryOperator<String> fields, String template) {
    if (!template.isBlank()) {
      List<String> settings =
          Stream.of("agent", "model", "subtask", "subagent")
              .filter(key -> !fields.apply(key).matches("|false"))
              .map(key -> "its setting '" + key + "'")
              .toList();
      add(name, fields, prompt -> Placeholders.fill(template.strip(), prompt), template, settings);
    }
  }

  private void add(
      String name,
      UnaryOperator<String> fields,
      UnaryOperator<String> expand,
      String text,
      List<String> settings) {
    List<String> unused = new ArrayList<>(settings);
    if (text.matches("(?s)(.*\\s)?!`[^`]++`.*")) {
      unused.add("the output of its shell commands, which the model got as text");
    }
    found.put(
        name,
        new CommandTemplate(
            new SlashCommand(name, fields.apply("description"), fields.apply("argument-hint")),
            expand,
            Optional.of("The command '" + name + "' ran without " + String.join(", or ", unused))
                .filter(warning -> !unused.isEmpty())));
  }
}
