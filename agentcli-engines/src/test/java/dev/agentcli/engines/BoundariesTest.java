package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.testkit.FakeAgent;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.lang.reflect.Executable;
import java.lang.reflect.Modifier;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What each module shows, and what its packages may use, as read from the compiled classes. */
class BoundariesTest {
  private static final Library API = new Library(Agent.class);
  private static final Library PROCESS = new Library(ProcessLauncher.local().getClass());
  private static final Library TESTKIT = new Library(FakeAgent.class);
  private static final Library ENGINES = new Library(OpenCodeOptions.class);

  private static final String TELEMETRY = "dev.agentcli.telemetry";
  private static final String OPTIONAL = "io\\.(opentelemetry|micrometer)\\..*";

  private static final Pattern CLASS_NAME = Pattern.compile("\\b(?:[a-z]\\w*\\.)+[A-Z]\\w*");
  private static final Pattern USE = Pattern.compile("(?m)^ +(\\S+) +-> (\\S+)");
  private static final Pattern OF_THIS_MACHINE =
      Pattern.compile(
          "java\\.(nio\\.file\\.Files|lang\\.(System|Runtime|ProcessBuilder)|io\\.File(In|Out)putStream)");

  @Test
  void modulesExportTheirApiAndOpenNothing() {
    assertThat(API.exports()).containsOnly("dev.agentcli", "dev.agentcli.spi", TELEMETRY);
    assertThat(PROCESS.exports()).containsOnly("dev.agentcli.process");
    assertThat(TESTKIT.exports())
        .containsOnly("dev.agentcli.testkit", "dev.agentcli.testkit.assertj");
    assertThat(ENGINES.exports()).containsOnly("dev.agentcli.engines");
    assertThat(List.of(API, PROCESS, TESTKIT, ENGINES))
        .map(Library::descriptor)
        .noneMatch(module -> module.isOpen() || !module.opens().isEmpty());
  }

  @Test
  void publicSignaturesNameOnlyTheJdkAndExportedTypes() throws Exception {
    for (Library library : List.of(API, TESTKIT, ENGINES)) {
      Set<String> allowed = new HashSet<>(API.exports());
      allowed.addAll(library.exports());
      String others =
          library.equals(TESTKIT) ? "(java|org\\.junit|org\\.assertj)\\..*" : "java\\..*";

      assertThat(library.signatures())
          .isNotEmpty()
          .allSatisfy(
              signature ->
                  assertThat(CLASS_NAME.matcher(signature).results())
                      .map(name -> name.group().replaceFirst("\\.\\w+$", ""))
                      .allMatch(
                          name ->
                              allowed.contains(name)
                                  || name.matches(others)
                                  || (library.equals(API) && name.matches(OPTIONAL))));
    }
  }

  @Test
  void onlyTheObserversUseTheOptionalLibrariesAndNothingUsesThem() {
    assertThat(API.uses())
        .filteredOn(use -> use.target().matches(OPTIONAL) || use.target().startsWith(TELEMETRY))
        .map(use -> packageOf(use.source()))
        .containsOnly(TELEMETRY);
  }

  /**
   * An exported package is left out: its builders make the internals, which use its values. The
   * compiler keeps the modules to each other's exports.
   */
  @Test
  void packagesHaveNoCycle() {
    for (Library library : List.of(API, PROCESS, TESTKIT, ENGINES)) {
      List<String> exported = library.exports();
      Set<Use> uses = new HashSet<>();
      for (Use use : library.uses()) {
        Use packages = new Use(packageOf(use.source()), packageOf(use.target()));
        if (library.has(packages.target())
            && !exported.contains(packages.target())
            && !packages.source().equals(packages.target())) {
          uses.add(packages);
        }
      }

      assertThat(uses).isNotEmpty();
      assertThat(inCycles(uses)).as("uses in a cycle, or between two").isEmpty();
    }
  }

  @Test
  void aCycleIsFoundWithoutWhatLeadsToOrFromIt() {
    Set<Use> cycle = Set.of(new Use("a", "b"), new Use("b", "c"), new Use("c", "a"));
    Set<Use> all = new HashSet<>(cycle);
    all.addAll(List.of(new Use("x", "y"), new Use("y", "a"), new Use("b", "z")));

    assertThat(inCycles(all)).isEqualTo(cycle);
  }

  /** An engine reaches the machine that its CLI runs on only through probes. */
  @Test
  void enginesUseNeitherFilesNorSystem() {
    assertThat(ENGINES.uses())
        .anyMatch(use -> use.target().equals(Path.class.getName()))
        .filteredOn(use -> OF_THIS_MACHINE.matcher(use.target()).matches())
        .isEmpty();
  }

  /** ACP is a protocol that several CLIs speak, so it is shared like the common code. */
  @Test
  void enginesDoNotUseEachOther() {
    assertThat(ENGINES.uses())
        .map(use -> new Use(packageOf(use.source()), packageOf(use.target())))
        .filteredOn(use -> use.source().startsWith("dev.agentcli.engines."))
        .filteredOn(use -> use.target().startsWith("dev.agentcli.engines."))
        .isNotEmpty()
        .allMatch(
            use ->
                part(use.target()).equals(part(use.source()))
                    || part(use.target()).equals("common")
                    || (part(use.target()).equals("acp") && !part(use.source()).equals("common")));
  }

  @Test
  void theClassPathFindsTheSameProvidersAsTheModulePath() throws IOException {
    for (Library library : List.of(PROCESS, ENGINES)) {
      assertThat(library.descriptor().provides()).hasSize(1);
      ModuleDescriptor.Provides provides = library.descriptor().provides().iterator().next();
      try (ModuleReader files = library.module().open();
          InputStream list = files.open("META-INF/services/" + provides.service()).orElseThrow()) {
        assertThat(new String(list.readAllBytes(), UTF_8).lines())
            .containsExactlyInAnyOrderElementsOf(provides.providers());
      }
    }
  }

  /** Drops the uses at either end of a chain, until only those in or between cycles are left. */
  private static Set<Use> inCycles(Set<Use> uses) {
    Set<Use> inner =
        uses.stream()
            .filter(use -> uses.stream().anyMatch(next -> next.source().equals(use.target())))
            .filter(use -> uses.stream().anyMatch(last -> last.target().equals(use.source())))
            .collect(Collectors.toSet());
    return inner.equals(uses) ? uses : inCycles(inner);
  }

  private static String packageOf(String className) {
    return className.replaceFirst("\\.[^.]*$", "");
  }

  private static String part(String enginePackage) {
    return enginePackage.split("\\.", -1)[3];
  }

  /** One class or package refers to another. */
  private record Use(String source, String target) {}

  /** The folder or jar that holds the member. */
  private record Library(Class<?> member) {
    Path home() {
      try {
        return Path.of(member.getProtectionDomain().getCodeSource().getLocation().toURI());
      } catch (URISyntaxException e) {
        throw new IllegalStateException(e);
      }
    }

    ModuleReference module() {
      return ModuleFinder.of(home()).findAll().iterator().next();
    }

    ModuleDescriptor descriptor() {
      return module().descriptor();
    }

    List<String> exports() {
      return descriptor().exports().stream().map(ModuleDescriptor.Exports::source).toList();
    }

    boolean has(String name) {
      return descriptor().packages().contains(name);
    }

    List<String> classFiles() {
      try (ModuleReader files = module().open()) {
        return files.list().filter(name -> name.matches("[\\w/$]+\\.class")).toList();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    /** Its classes' uses of any class. */
    List<Use> uses() {
      StringWriter text = new StringWriter();
      PrintWriter out = new PrintWriter(text);
      int status =
          ToolProvider.findFirst("jdeps")
              .orElseThrow()
              .run(
                  out,
                  out,
                  "-verbose:class",
                  "-filter:none",
                  "-include",
                  "dev\\..*",
                  "-cp",
                  home().toString());
      assertThat(status).as("%s", text).isZero();
      return USE.matcher(text.toString())
          .results()
          .map(use -> new Use(use.group(1), use.group(2)))
          .toList();
    }

    /** The header and the visible members of each visible type. */
    List<String> signatures() throws ClassNotFoundException {
      List<String> exports = exports();
      List<String> signatures = new ArrayList<>();
      for (String file : classFiles()) {
        String name = file.replace(".class", "").replace('/', '.');
        if (exports.contains(name.substring(0, name.lastIndexOf('.')))) {
          Class<?> type = Class.forName(name, false, member.getClassLoader());
          if (isVisible(type)) {
            signatures.addAll(signaturesOf(type));
          }
        }
      }
      return signatures;
    }
  }

  private static List<String> signaturesOf(Class<?> type) {
    List<String> all = new ArrayList<>();
    all.add(type.toGenericString() + " extends " + type.getGenericSuperclass());
    all.add(type + " implements " + Arrays.toString(type.getGenericInterfaces()));
    Stream.<Executable>concat(
            Stream.of(type.getDeclaredConstructors()), Stream.of(type.getDeclaredMethods()))
        .filter(member -> isVisible(member.getModifiers()))
        .forEach(member -> all.add(member.toGenericString()));
    Stream.of(type.getDeclaredFields())
        .filter(field -> isVisible(field.getModifiers()))
        .forEach(field -> all.add(field.toGenericString()));
    return all;
  }

  private static boolean isVisible(Class<?> type) {
    return isVisible(type.getModifiers())
        && (type.getEnclosingClass() == null || isVisible(type.getEnclosingClass()));
  }

  private static boolean isVisible(int modifiers) {
    return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
  }
}
