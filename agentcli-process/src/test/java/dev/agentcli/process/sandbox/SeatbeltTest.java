package dev.agentcli.process.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.process.os.Disk;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The text of the profile only. No Mac has read it. */
@DisabledOnOs(OS.WINDOWS)
class SeatbeltTest {
  private static String profile(boolean writable, boolean network) throws IOException {
    Path work = Path.of("/w/a \"b\")");
    return Seatbelt.profile(
        new Scratch(
            Disk.of(Machine.local()),
            Path.of("/scratch"),
            new Sandbox.Policy(
                List.of(work),
                writable,
                network,
                List.of(),
                List.of(work.resolve(".git")),
                List.of(work.resolve(".env")),
                Path.of("/home"),
                Map.of())));
  }

  @Test
  void guardsFollowWhatTheyOutrankAndPathsStayText() throws IOException {
    assertThat(profile(true, false))
        .containsSubsequence(
            "(deny default)",
            "(allow file-write* (subpath \"/w/a \\\"b\\\")\"))",
            "(deny file-write* (subpath \"/w/a \\\"b\\\")/.git\"))",
            "(deny file-read-data (subpath \"/w/a \\\"b\\\")/.env\"))")
        .doesNotContain("network");
    assertThat(profile(false, true))
        .contains("network-outbound")
        .doesNotContain("(allow file-write* (subpath \"/w");
  }
}
