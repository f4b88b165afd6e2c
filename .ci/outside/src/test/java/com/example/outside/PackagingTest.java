package com.example.outside;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.testkit.FakeAgent;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Starts the application as its users would. The testkit is not on the application's path. */
@Timeout(120)
class PackagingTest {
  private static final String MAIN = "com.example.outside.Main";
  private static final String MODULE = "com.example.outside";
  private static final String JAR = "target/outside.jar" + File.pathSeparator;
  private static final String LIBRARIES = "target/dependency";
  private static final String CLASS_PATH_ACCESS = "--enable-native-access=ALL-UNNAMED";
  private static final String MODULE_ACCESS = "--enable-native-access=com.sun.jna";

  @RegisterExtension FakeAgent fake = FakeAgent.of("codex");

  @TempDir Path folder;

  static Stream<Path> jdks() {
    return Stream.of("java.home", "jdk25")
        .map(System::getProperty)
        .filter(Objects::nonNull)
        .map(Path::of);
  }

  @Test
  void theEnginesBringAtMostTwelveJarsAndOneVersionOfJackson() {
    List<String> jars = List.of(new File(LIBRARIES).list());
    String jackson = System.getProperty("jackson", "");

    assertThat(jars)
        .hasSizeLessThanOrEqualTo(12)
        .noneMatch(jar -> jar.matches(".*(testkit|opentelemetry|micrometer).*"));
    assertThat(jars.stream().filter(jar -> jar.startsWith("jackson-")))
        .map(jar -> jar.replaceAll("\\D+(\\d+\\.\\d+\\.).*", "$1"))
        .hasSize(4)
        .allMatch(version -> version.startsWith(jackson))
        .satisfies(versions -> assertThat(versions.stream().distinct()).hasSize(1));
  }

  @ParameterizedTest
  @MethodSource("jdks")
  void onTheClassPath(Path jdk) throws Exception {
    runsATurn(jdk, CLASS_PATH_ACCESS, "-cp", JAR + LIBRARIES + "/*", MAIN);
  }

  @ParameterizedTest
  @MethodSource("jdks")
  void onTheModulePath(Path jdk) throws Exception {
    runsATurn(jdk, MODULE_ACCESS, "-p", JAR + LIBRARIES, "-m", MODULE + "/" + MAIN);
  }

  @ParameterizedTest
  @MethodSource("jdks")
  void fromAShadedJar(Path jdk) throws Exception {
    runsATurn(jdk, "-jar", "target/shaded.jar");
  }

  @ParameterizedTest
  @MethodSource("jdks")
  void fromAJlinkImage(Path jdk) throws Exception {
    Path image = folder.resolve("image");
    String jlink = jdk.resolve("bin/jlink").toString();
    output(List.of(jlink, "-p", JAR + LIBRARIES, "--add-modules", MODULE, "--output=" + image));

    runsATurn(image, MODULE_ACCESS, "-m", MODULE + "/" + MAIN);
  }

  /** The only other output is SLF4J's notice that it has no provider, so no JDK warns. */
  private void runsATurn(Path runtime, String... options) throws Exception {
    fake.next().says("{\"approved\":true,\"remarks\":[\"Tidy\"]}");
    List<String> command = new ArrayList<>(List.of(runtime.resolve("bin/java").toString()));
    command.add("-XX:TieredStopAtLevel=1");
    command.addAll(List.of(options));
    command.addAll(List.of(fake.executable().toString(), folder.toString()));

    assertThat(output(command).lines().filter(line -> !line.startsWith("SLF4J")))
        .containsExactly("Review[approved=true, remarks=[Tidy]] CONFIRMED");
  }

  private String output(List<String> command) throws Exception {
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().keySet().retainAll(List.of("PATH"));
    builder.environment().putAll(fake.environment());
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }
}
