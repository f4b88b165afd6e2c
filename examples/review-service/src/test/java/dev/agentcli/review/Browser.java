package dev.agentcli.review;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.security.auth.module.UnixSystem;
import dev.agentcli.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/** Headless Chromium, through the few WebDriver commands that the test needs. */
final class Browser implements AutoCloseable {
  private final Program driver;
  private final String session;

  Browser(Path home) throws IOException, InterruptedException {
    List<String> flags =
        new ArrayList<>(
            List.of(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--disable-dev-shm-usage",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--window-size=1000,800"));
    if (new UnixSystem().getUid() == 0) {
      // Chromium does not start as root with its sandbox.
      flags.add("--no-sandbox");
    }
    Json wanted =
        Json.object(
            "goog:chromeOptions", Json.object("args", flags),
            "timeouts", Json.object("implicit", Program.PATIENCE.toMillis()));
    driver = new Program(home, List.of("chromedriver", "--port=0"));
    try {
      String sessions = driver.awaitAddress("started successfully on port ") + "/session";
      Json opened = post(sessions, Json.object("capabilities", Json.object("alwaysMatch", wanted)));
      session = sessions + "/" + opened.string("sessionId");
    } catch (IOException | InterruptedException | RuntimeException | AssertionError e) {
      driver.close();
      throw e;
    }
  }

  void open(URI page) throws IOException, InterruptedException {
    post(session + "/url", Json.object("url", page.toString()));
  }

  void reload() throws IOException, InterruptedException {
    post(session + "/refresh", Json.object());
  }

  void click(String selector) throws IOException, InterruptedException {
    post(element(selector) + "/click", Json.object());
  }

  /** Waits for the element, and gives its visible text. */
  String text(String selector) throws IOException, InterruptedException {
    return value(request(element(selector) + "/text")).string();
  }

  void screenshot(Path file) throws IOException, InterruptedException {
    Files.write(file, Base64.getDecoder().decode(value(request(session + "/screenshot")).string()));
  }

  private String element(String selector) throws IOException, InterruptedException {
    Json found =
        post(session + "/element", Json.object("using", "css selector", "value", selector));
    return session + "/element/" + found.fields().values().iterator().next().string();
  }

  private static Json post(String url, Json body) throws IOException, InterruptedException {
    return value(request(url).POST(HttpRequest.BodyPublishers.ofString(body.toString())));
  }

  private static HttpRequest.Builder request(String url) {
    return HttpRequest.newBuilder(URI.create(url));
  }

  private static Json value(HttpRequest.Builder request) throws IOException, InterruptedException {
    HttpResponse<String> response = Service.send(request);
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return Json.parse(response.body()).get("value");
  }

  @Override
  public void close() throws IOException, InterruptedException {
    try (driver) {
      value(request(session).DELETE());
    }
  }
}
