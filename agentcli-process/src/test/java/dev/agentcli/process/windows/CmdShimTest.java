package dev.agentcli.process.windows;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.agentcli.process.os.Invocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The shims here are authored in the shapes that npm, pnpm and Volta write. WindowsTest has npm and
 * pnpm write theirs.
 */
class CmdShimTest {
  private static final String HEAD =
      "@ECHO off\nGOTO start\n:find_dp0\nSET dp0=%~dp0\nEXIT /b\n:start\nSETLOCAL\nCALL :find_dp0\n";
  static final String SCRIPT_SHIM =
      HEAD
          + """

          IF EXIST "%dp0%\\node.exe" (
            SET "_prog=%dp0%\\node.exe"
          ) ELSE (
            SET "_prog=node"
            SET PATHEXT=%PATHEXT:;.JS;=;%
          )

          endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%" --flag "%dp0%\\cli.js" %*
          """;

  @TempDir Path folder;

  @Test
  void aScriptRunsOnTheNodeBesideItOrElseOnThePath() throws IOException {
    assertThatIOException()
        .isThrownBy(() -> bypass(SCRIPT_SHIM))
        .withMessageContaining("not found");

    Path onPath = file("path/node.exe");
    assertThat(bypass(SCRIPT_SHIM).program()).isEqualTo(onPath);

    Path beside = file("node.exe");
    Invocation target = bypass(SCRIPT_SHIM);
    assertThat(target.program()).isEqualTo(beside);
    assertThat(target.arguments())
        .containsExactly("--flag", folder.resolve("cli.js").toString(), "%OS%&");
  }

  @Test
  void pnpmsShimPutsItsModulesBeforeThoseOfTheEnvironment() throws IOException {
    String shim =
        """
        @SETLOCAL
        @IF NOT DEFINED NODE_PATH (
          @SET "NODE_PATH=C:\\Store (x86)\\modules"
        ) ELSE (
          @SET "NODE_PATH=C:\\Store (x86)\\modules;%NODE_PATH%"
        )
        @IF EXIST "%~dp0\\node.exe" (
          "%~dp0\\node.exe"  "%~dp0\\cli.js" %*
        ) ELSE (
          @SET PATHEXT=%PATHEXT:;.JS;=;%
          node  "%~dp0\\cli.js" %*
        )
        """;
    Path onPath = file("path/node.exe");

    Invocation target = bypass(shim);
    assertThat(target.program()).isEqualTo(onPath);
    assertThat(target.arguments()).containsExactly(folder.resolve("cli.js").toString(), "%OS%&");
    assertThat(target.environment()).containsEntry("NODE_PATH", "C:\\Store (x86)\\modules");

    Path beside = file("node.exe");
    target =
        CmdShim.bypass(
            new Invocation(
                folder.resolve("shim.CMD"), List.of(), folder, Map.of("Node_Path", "x")));
    assertThat(target.program()).isEqualTo(beside);
    assertThat(target.environment()).containsEntry("NODE_PATH", "C:\\Store (x86)\\modules;x");
  }

  @Test
  void voltasShimLeadsToThePackageOnTheNodeThatItPinned() throws IOException {
    Path shim = Files.writeString(file("bin/tool.cmd"), "@echo off\nvolta run %~n0 %*\n");
    Path other = file("path/node.exe").getParent();
    Invocation invocation =
        new Invocation(shim, List.of("%OS%&"), folder, Map.of("Path", other.toString()));
    assertThatIOException()
        .isThrownBy(() -> CmdShim.bypass(invocation))
        .withMessageContaining("tool.json");

    Files.writeString(
        file("tools/user/bins/tool.json"),
        """
        {"name": "tool", "package": "@acme/tool", "platform": {"node": "22.1.0", "npm": null}}
        """);
    Path own = Files.writeString(file("tools/image/packages/@acme/tool/tool.cmd"), SCRIPT_SHIM);
    Path node = file("tools/image/node/22.1.0/node.exe");

    Invocation target = CmdShim.bypass(invocation);
    assertThat(target.program()).isEqualTo(node);
    assertThat(target.arguments())
        .containsExactly("--flag", own.resolveSibling("cli.js").toString(), "%OS%&");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        HEAD + "\"%dp0%\\100%% & co\\tool.exe\"   %*\n",
        "\uFEFF@echo off\r\n\r\n\"%~dp0\\100%% & co\\tool.exe\" %*\r\n",
        "@\"%~dp0100%% & co\\tool.exe\" %*"
      })
  void anExecutableIsStartedAsItIs(String shim) throws IOException {
    Path tool = file("100% & co/tool.exe");

    assertThat(bypass(shim).program()).isEqualTo(tool);
    assertThat(bypass(shim).arguments()).containsExactly("%OS%&");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "\"%~dp0tool.exe\" %1",
        "set KEY=value\n\"%~dp0tool.exe\" %*",
        "\"%~dp0tool.exe\" %OTHER% %*",
        "@\"%~dp0tool.exe\" 1\0\0%% %*\r\n",
        "\"%~dp0tool.exe\" & \"%~dp0tool.exe\" %*",
        "\"%~dp0tool.exe\" %*\n\"%~dp0tool.exe\" %*",
        "if exist \"%~dp0a\" (\nif exist \"%~dp0b\" (\n)\n\"%~dp0tool.exe\" %*\n)",
        "\"%~dp0shim.CMD\" %*"
      })
  void aBatchFileThatDoesMoreIsRefused(String shim) throws IOException {
    file("tool.exe");

    assertThatIOException().isThrownBy(() -> bypass(shim)).withMessageContaining("not a shim");
  }

  private Path file(String name) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.createFile(folder.resolve(name));
  }

  private Invocation bypass(String text) throws IOException {
    Path shim = Files.writeString(folder.resolve("shim.CMD"), text);
    return CmdShim.bypass(
        new Invocation(
            shim, List.of("%OS%&"), folder, Map.of("Path", folder.resolve("path").toString())));
  }
}
