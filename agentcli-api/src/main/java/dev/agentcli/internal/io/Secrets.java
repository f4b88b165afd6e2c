package dev.agentcli.internal.io;

import dev.agentcli.AgentException;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.RequestRefusedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The values that must not show in events, results or exceptions. Thread-safe. */
public final class Secrets {
  /** A shorter value, such as "true" or "debug", would match ordinary words. */
  private static final int SHORTEST = 8;

  /** Longer ones that are as ordinary. A mask would spoil code, and its place would show them. */
  private static final Set<String> STOCK_VALUES =
      Set.of(
          "production",
          "development",
          "localhost",
          "127.0.0.1",
          "application/json",
          "password",
          "postgres",
          "changeme",
          "changeit");

  private static final Pattern SECRET_NAME =
      Pattern.compile(
          "KEY(?!RING|BOARD|MAP|CLOAK)|TOKEN(?!IZER)|SECRET|PASS|CREDENTIAL|HEADERS",
          Pattern.CASE_INSENSITIVE);

  /** Such a variable says where a secret is, or how many tokens there are. */
  private static final Pattern OTHER_NAME =
      Pattern.compile(
          "_(FILE|PATH|DIR|TOKENS|ID|SOCK)$|ASKPASS$|APPLICATION_CREDENTIALS$|^GIT_CONFIG_KEY_",
          Pattern.CASE_INSENSITIVE);

  private static final Pattern URL_PASSWORD = Pattern.compile("://[^\\s/:@]*+:([^\\s/@]++)@");
  private static final Pattern URL_PARAMETER = Pattern.compile("[?&]([\\w.-]++)=([^\\s&#]++)");
  private static final Pattern HEADER_PREFIX =
      Pattern.compile(
          "^(?:[\\w-]++:\\s++)?(?:(?:Bearer|Basic|Token)\\s++)?", Pattern.CASE_INSENSITIVE);

  private record Secret(String value, String mask) {}

  /** Text in which a value is plainly no secret, and where a mask would break every path. */
  private final String directories;

  /** The longest first, so that no part of one survives the masking of another. */
  private volatile List<Secret> secrets = List.of();

  public Secrets(String directories) {
    this.directories = directories;
  }

  /** Adds each line of the value, without the name and scheme that a header puts before it. */
  public synchronized void add(String name, String value) {
    String mask = "<" + name.replaceAll("[\"\\\\\\p{Cc}]", "") + ">";
    for (String line : value.lines().toList()) {
      String text = HEADER_PREFIX.matcher(line.strip()).replaceFirst("");
      if (text.length() >= SHORTEST
          && !directories.contains(text)
          && !STOCK_VALUES.contains(text)) {
        insert(new Secret(text, mask));
        insert(new Secret(escaped(text), mask));
      }
    }
  }

  private void insert(Secret secret) {
    int index = 0;
    for (Secret known : secrets) {
      if (known.value.equals(secret.value)) {
        return;
      } else if (known.value.length() >= secret.value.length()) {
        index++;
      }
    }
    List<Secret> all = new ArrayList<>(secrets);
    all.add(index, secret);
    secrets = all;
  }

  /** As it stands in JSON that is itself text, such as a tool's output. */
  private static String escaped(String line) {
    return line.replace("\\", "\\\\").replace("\"", "\\\"");
  }

  /**
   * Adds the variables whose names say that they hold a secret, and the passwords and keys in URLs.
   */
  public void addCredentials(Map<String, String> variables) {
    variables.forEach(
        (name, value) -> {
          if (isSecretName(name)) {
            add(name, value);
          }
          addPasswords(name, value);
        });
  }

  private void addPasswords(String name, String text) {
    for (Matcher url = URL_PASSWORD.matcher(text); url.find(); ) {
      add(name, url.group(1));
    }
    for (Matcher parameter = URL_PARAMETER.matcher(text); parameter.find(); ) {
      if (isSecretName(parameter.group(1))) {
        add(name, parameter.group(2));
      }
    }
  }

  private static boolean isSecretName(String name) {
    return SECRET_NAME.matcher(name).find() && !OTHER_NAME.matcher(name).find();
  }

  /** Adds every variable and header, since the host puts them there to keep them private. */
  public void add(McpServer server) {
    if (server instanceof McpServer.Stdio stdio) {
      stdio.environment().forEach(this::add);
      stdio.environment().forEach(this::addPasswords);
    } else if (server instanceof McpServer.Http http) {
      http.headers().forEach((name, value) -> add(server.name() + " " + name, value));
      addPasswords(server.name(), http.url().toString());
    }
  }

  /** Each text that is masked. */
  public List<String> values() {
    return secrets.stream().map(Secret::value).toList();
  }

  public boolean isEmpty() {
    return secrets.isEmpty();
  }

  public String mask(String text) {
    if (text.length() < SHORTEST) {
      return text;
    }
    String masked = text;
    for (Secret secret : secrets) {
      masked = masked.replace(secret.value, secret.mask);
    }
    return masked;
  }

  public Json mask(Json json) {
    return isEmpty() ? json : json.mapStrings(this::mask);
  }

  /** The exception itself, or one of its kind without the secret that it quotes. */
  public AgentException mask(AgentException thrown) {
    String message = String.valueOf(thrown.getMessage());
    String masked = mask(message);
    if (masked.equals(message)) {
      return thrown;
    }
    AgentException clean =
        thrown instanceof RequestRefusedException
            ? new RequestRefusedException(masked)
            : new AgentException(masked);
    clean.setStackTrace(thrown.getStackTrace());
    return clean;
  }

  /**
   * Masks text whose rest is lost or yet to come, and leaves out an end that may begin a secret.
   */
  public String maskStart(CharSequence start) {
    String text = start.toString();
    return mask(text.substring(0, safeLength(text)));
  }

  /** How much of the text can be masked now, whatever follows it. */
  public int safeLength(String text) {
    int safe = text.length();
    int before;
    do {
      before = safe;
      for (Secret secret : secrets) {
        safe = firstAcross(text, secret.value, safe);
      }
    } while (safe < before);
    return safe;
  }

  /** Where the value first starts, or may start, so that it spans the index. Else the index. */
  private static int firstAcross(String text, String value, int index) {
    for (int start = text.indexOf(value.charAt(0), index - value.length() + 1);
        start >= 0 && start < index;
        start = text.indexOf(value.charAt(0), start + 1)) {
      if (text.regionMatches(start, value, 0, Math.min(value.length(), text.length() - start))) {
        return start;
      }
    }
    return index;
  }
}
