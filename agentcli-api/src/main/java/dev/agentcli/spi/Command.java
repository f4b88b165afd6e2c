package dev.agentcli.spi;

import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A program to start, as plain immutable data. No shell reads any of it.
 *
 * <pre>{@code
 * Command.builder(program)
 *     .arguments("--settings", Command.pathOf("settings.json"))
 *     .privateFile("settings.json", settings)
 *     .directory(repo)
 *     .build();
 * }</pre>
 */
public final class Command {
  private static final Pattern FILE_NAME =
      Pattern.compile("\\w[\\w.-]*(/\\.?[\\p{L}\\p{N}_][\\p{L}\\p{N}_.-]*)*");
  // No argument or variable can hold a NUL, so no text of a user's is ever taken for a reference.
  private static final Pattern REFERENCE = Pattern.compile("\0([^\0]*)\0");

  private final Path program;
  private final List<String> arguments;
  private final @Nullable Path directory;
  private final boolean inheritsEnvironment;
  private final boolean stopsAtShutdown;
  private final Map<String, String> variables;
  private final Set<String> unsetVariables;
  private final Map<String, String> privateFiles;
  private final Set<String> secrets;

  private Command(Builder builder) {
    program = builder.program;
    arguments = List.copyOf(builder.arguments);
    directory = builder.directory;
    inheritsEnvironment = builder.inheritsEnvironment;
    stopsAtShutdown = builder.stopsAtShutdown;
    variables = Map.copyOf(builder.variables);
    unsetVariables = Set.copyOf(builder.unsetVariables);
    privateFiles = Map.copyOf(builder.privateFiles);
    secrets = Set.copyOf(builder.secrets);
  }

  /** Starts a command. The program is not looked up on PATH; see {@link ProcessLauncher#find}. */
  public static Builder builder(Path program) {
    return new Builder(PathText.absolute(program));
  }

  /** Stands for a private file's path, anywhere in an argument or in a variable's value. */
  public static String pathOf(String privateFile) {
    return "\0" + privateFile + "\0";
  }

  /**
   * For launchers: replaces each {@link #pathOf} in an argument or a value by that file's path in
   * the given folder. The path has forward slashes on every system, so it needs no escaping.
   */
  public static String resolve(String text, Path privateFolder) {
    if (!text.contains("\0")) {
      return text;
    }
    String folder = PathText.of(privateFolder).replace(File.separatorChar, '/');
    return REFERENCE
        .matcher(text)
        .replaceAll(name -> Matcher.quoteReplacement(folder + "/" + name.group(1)));
  }

  public Path program() {
    return program;
  }

  public List<String> arguments() {
    return arguments;
  }

  /** Where it runs. If absent, in an empty private folder, and never in the JVM's own directory. */
  public Optional<Path> directory() {
    return Optional.ofNullable(directory);
  }

  /** Whether the changes apply to the host's environment, or to an empty one. */
  public boolean inheritsEnvironment() {
    return inheritsEnvironment;
  }

  /** See {@link Builder#stopAtShutdown}. */
  public boolean stopsAtShutdown() {
    return stopsAtShutdown;
  }

  /** The variables to set. */
  public Map<String, String> variables() {
    return variables;
  }

  /** The inherited variables to remove. */
  public Set<String> unsetVariables() {
    return unsetVariables;
  }

  /** Texts by file name. The launcher writes them as UTF-8 for the owner only, and removes them. */
  public Map<String, String> privateFiles() {
    return privateFiles;
  }

  /** The texts that a launcher must keep out of whatever it logs or records of this program. */
  public Set<String> secrets() {
    return secrets;
  }

  public Builder toBuilder() {
    Builder builder = new Builder(program).arguments(arguments);
    builder.directory = directory;
    builder.inheritsEnvironment = inheritsEnvironment;
    builder.stopsAtShutdown = stopsAtShutdown;
    builder.variables.putAll(variables);
    builder.unsetVariables.addAll(unsetVariables);
    builder.privateFiles.putAll(privateFiles);
    builder.secrets.addAll(secrets);
    return builder;
  }

  /** The program and its arguments. Variables and files may hold secrets, and are left out. */
  @Override
  public String toString() {
    return PathText.of(program)
        + " "
        + REFERENCE.matcher(String.join(" ", arguments)).replaceAll("<$1>");
  }

  /** Collects a command. */
  public static final class Builder {
    private final Path program;
    private final List<String> arguments = new ArrayList<>();
    private @Nullable Path directory;
    private boolean inheritsEnvironment = true;
    private boolean stopsAtShutdown = true;
    private final Map<String, String> variables = new HashMap<>();
    private final Set<String> unsetVariables = new HashSet<>();
    private final Map<String, String> privateFiles = new HashMap<>();
    private final Set<String> secrets = new HashSet<>();

    private Builder(Path program) {
      this.program = program;
    }

    /** Appends arguments. Other users of the machine can read them, so keep secrets out. */
    public Builder arguments(String... more) {
      return arguments(List.of(more));
    }

    public Builder arguments(List<String> more) {
      arguments.addAll(more);
      return this;
    }

    public Builder directory(Path directory) {
      this.directory = PathText.absolute(directory);
      return this;
    }

    /** Whether to start from the host's environment. Default true. */
    public Builder inheritEnvironment(boolean inherit) {
      inheritsEnvironment = inherit;
      return this;
    }

    /**
     * Whether the launcher stops the program as soon as the JVM begins to shut down. Default true.
     * If not, your own shutdown hook can wait for it, and it is killed when the JVM has ended.
     */
    public Builder stopAtShutdown(boolean stop) {
      stopsAtShutdown = stop;
      return this;
    }

    public Builder variable(String name, String value) {
      if (name.isEmpty() || name.contains("=") || name.contains("\0")) {
        throw new IllegalArgumentException("A variable's name is not empty and has no '=' or NUL");
      }
      unsetVariables.remove(name);
      variables.put(name, value);
      return this;
    }

    public Builder unsetVariable(String name) {
      variables.remove(name);
      unsetVariables.add(name);
      return this;
    }

    /**
     * Adds a file that exists while the program runs. Its name may have folders, with "/" between
     * them. Refer to it, or to such a folder, by {@link Command#pathOf}.
     */
    public Builder privateFile(String name, String text) {
      if (!FILE_NAME.matcher(name).matches()) {
        throw new IllegalArgumentException("Not a plain file name: " + name);
      }
      privateFiles.put(name, text);
      return this;
    }

    /** Adds to {@link Command#secrets()}. The turn loop adds all that it masks. */
    public Builder secrets(Collection<String> more) {
      secrets.addAll(more);
      return this;
    }

    /**
     * Makes the command.
     *
     * @throws IllegalArgumentException if a text holds a NUL, or names a file that was not added
     */
    public Command build() {
      arguments.forEach(argument -> check("An argument", argument));
      variables.forEach((name, value) -> check("The variable " + name, value));
      return new Command(this);
    }

    private boolean isPrivate(String name) {
      return privateFiles.keySet().stream().anyMatch(file -> (file + "/").startsWith(name + "/"));
    }

    private void check(String what, String text) {
      if (!text.contains("\0")) {
        return;
      }
      String rest =
          REFERENCE.matcher(text).replaceAll(name -> isPrivate(name.group(1)) ? "" : "\0");
      if (rest.contains("\0")) {
        throw new IllegalArgumentException(what + " holds a NUL or names no private file");
      }
    }
  }
}
