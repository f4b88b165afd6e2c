package dev.agentcli.review;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.security.auth.module.UnixSystem;
import dev.agentcli.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ThrowingRunnable;

/** Headless Chromium, through the few WebDriver commands that the tests need. */
final class Browser implements AutoCloseable {
  static final String TAB = "\uE004";
  static final String ENTER = "\uE007";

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
    Json wanted = Json.object("goog:chromeOptions", Json.object("args", flags));
    driver = new Program(home, Map.of(), List.of("chromedriver", "--port=0"));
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

  void back() throws IOException, InterruptedException {
    post(session + "/back", Json.object());
  }

  /** Sets the page's width, which can be less than a window allows. */
  void resize(int width) throws IOException, InterruptedException {
    Json size = Json.object("width", width, "height", 800, "deviceScaleFactor", 1, "mobile", false);
    post(
        session + "/goog/cdp/execute",
        Json.object("cmd", "Emulation.setDeviceMetricsOverride", "params", size));
  }

  /** Waits until the element can be seen, and clicks it. */
  void click(String selector) throws IOException, InterruptedException {
    eventually(() -> assertThat(texts(selector)).as(selector).isNotEmpty());
    post(element(selector) + "/click", Json.object());
  }

  /** Presses a key, wherever the focus is. */
  void press(String key) throws IOException, InterruptedException {
    List<Json> strokes =
        List.of(
            Json.object("type", "keyDown", "value", key),
            Json.object("type", "keyUp", "value", key));
    Json keyboard = Json.object("type", "key", "id", "keyboard", "actions", strokes);
    post(session + "/actions", Json.object("actions", List.of(keyboard)));
  }

  /** The id of the element that has the focus. */
  String focus() throws IOException, InterruptedException {
    return run("return document.activeElement.id").string();
  }

  /** Runs a function's body in the page. */
  Json run(String script, Object... arguments) throws IOException, InterruptedException {
    return post(
        session + "/execute/sync", Json.object("script", script, "args", List.of(arguments)));
  }

  /** The texts of the matching elements that can be seen now. */
  List<String> texts(String selector) throws IOException, InterruptedException {
    String script =
        """
        return [...document.querySelectorAll(arguments[0])]
          .filter(element => (element.closest('select') ?? element).checkVisibility())
          .map(element => element.innerText.replace(/\\s+/g, ' ').trim())
          .filter(Boolean)
        """;
    return run(script, selector).list().stream().map(Json::string).toList();
  }

  /** Waits until the matching elements show these texts, in which * stands for any text. */
  void expect(String selector, String... texts) {
    String pattern = ("\\Q" + String.join("\n", texts) + "\\E").replace("*", "\\E.*\\Q");
    eventually(() -> assertThat(String.join("\n", texts(selector))).as(selector).matches(pattern));
  }

  private static void eventually(ThrowingRunnable assertion) {
    await()
        .atMost(Program.PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .untilAsserted(assertion);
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
