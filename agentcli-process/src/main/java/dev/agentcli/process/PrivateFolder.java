package dev.agentcli.process;

import dev.agentcli.spi.Command;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.stream.Stream;

/** One run's private files and its empty working directory, in a folder for the owner only. */
record PrivateFolder(Path path) {
  static PrivateFolder create(Command command) throws IOException {
    PrivateFolder folder = new PrivateFolder(Files.createTempDirectory("agentcli-").toRealPath());
    try {
      Files.createDirectory(folder.workingDirectory());
      for (Map.Entry<String, String> file : command.privateFiles().entrySet()) {
        Files.writeString(folder.path.resolve(file.getKey()), file.getValue());
      }
      return folder;
    } catch (IOException e) {
      folder.remove();
      throw e;
    }
  }

  Path workingDirectory() {
    return path.resolve(".cwd");
  }

  void remove() {
    try (Stream<Path> entries = Files.walk(path)) {
      entries.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
    } catch (IOException gone) {
      // It was removed before.
    }
  }
}
