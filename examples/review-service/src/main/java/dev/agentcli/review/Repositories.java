package dev.agentcli.review;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** The folders directly under the root. Hidden ones and links are left out. */
@Component
class Repositories {
  private final Path root;

  Repositories(Settings settings) throws IOException {
    root = Path.of(settings.root()).toRealPath();
  }

  List<String> names() throws IOException {
    try (Stream<Path> children = Files.list(root)) {
      return children
          .filter(child -> Files.isDirectory(child, LinkOption.NOFOLLOW_LINKS))
          .map(child -> child.getFileName().toString())
          .filter(name -> !name.startsWith("."))
          .sorted()
          .toList();
    }
  }

  /** Only a listed name becomes a path, so no request can name one outside the root. */
  Optional<Path> find(String name) throws IOException {
    return names().stream().filter(name::equals).findFirst().map(root::resolve);
  }
}
