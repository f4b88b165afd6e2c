package dev.agentcli.review;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Json;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Gate;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The page in Chromium, on one service with the fake agent as its CLI. */
@Tag("browser")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class PageTest {
  private static final String MARKUP = "<img src=x onerror=alert(1)> <b>café</b>";
  private static final String PATH = "src/main/java/dev/agentcli/review/ReviewController.java";
  private static final String LONG_NAME = "x".repeat(80);
  private static final Json ANSWER =
      Json.object(
          "summary",
          "One fault in " + MARKUP,
          "findings",
          List.of(Json.object("severity", "HIGH", "file", PATH, "line", 8, "message", MARKUP)));

  /** Holds the page's next request that changes something, until the test calls pass or fail. */
  private static final String HOLD_REQUEST =
      """
      const real = fetch;
      window.fetch = (url, options) => !options.method ? real(url, options) : new Promise((resolve, reject) => {
        window.fetch = real;
        window.pass = () => resolve(real(url, options));
        window.fail = () => reject(new TypeError('Failed to fetch'));
      });
      """;

  @RegisterExtension static FakeAgent fake = FakeAgent.of("claude");
  @TempDir static Path home;
  private static Path root;
  private static Service service;
  private static Browser browser;

  @BeforeAll
  static void start() throws Exception {
    root = home.resolve("root");
    for (String name : List.of("blog", "shop", LONG_NAME)) {
      Files.writeString(Files.createDirectories(root.resolve(name)).resolve("cart.js"), "let a;");
    }
    service =
        new Service(
            home,
            "--review.root=" + root,
            "--review.executable=" + fake.executable(),
            "--review.concurrency=1");
    browser = new Browser(home);
  }

  @AfterAll
  static void stop() throws Exception {
    try (Service first = service;
        Browser second = browser) {
      // Each is closed, even if the other did not start.
    }
  }

  @BeforeEach
  void openThePage() throws Exception {
    browser.open(service.address());
    browser.click("option[value=shop]");
  }

  @Test
  void findingsAreTextUnderTheirOwnRepositoryAndFitAPhone() throws Exception {
    Gate gate = new Gate();
    fake.next()
        .says(MARKUP)
        .searches("to+tal", "cart.js:1")
        .readsFile("cart.js")
        .waitsAt(gate)
        .costs(new BigDecimal("0.04"))
        .answers(ANSWER);
    browser.click("#start");
    browser.expect("#progress li", MARKUP, "Grep \"to+tal\"*", "Read cart.js");
    browser.reload();
    browser.expect("#progress li", MARKUP, "Grep \"to+tal\"*", "Read cart.js");
    browser.expect("#status", "Reviewing…");
    gate.release();
    browser.expect("#status", "Completed · * tokens · $0.0400");

    browser.reload();
    browser.expect("#result p, #findings code", "One fault in " + MARKUP, PATH + ":8", MARKUP);
    browser.expect("option:checked, #title", "shop", "Review of shop");
    browser.screenshot(Path.of("target/page.png"));
    browser.resize(390);
    browser.screenshot(Path.of("target/page-390.png"));
    assertThat(browser.run("return document.documentElement.scrollWidth <= 390"))
        .isEqualTo(Json.of(true));
    browser.resize(1000);

    fake.next().hangs();
    String other = service.start("blog");
    browser.click("option[value=blog]");
    browser.click("#start");
    browser.expect("#refusal", "The review of blog did not start. Too many reviews *");
    browser.expect("#title, #findings code", "Review of shop", PATH + ":8");
    fake.awaitCall(1);
    Service.send(service.request(other).DELETE());
    service.awaitReport(other);
  }

  @Test
  void theKeyboardKeepsItsPlaceAndAFailedRequestCanBeRepeated() throws Exception {
    fake.next().says("Thinking").hangs();
    browser.run("document.getElementById('repository').focus();" + HOLD_REQUEST);
    browser.press(Browser.TAB);
    browser.press(Browser.ENTER);
    browser.expect("#start", "Starting…");
    // It starts no second review.
    browser.press(Browser.ENTER);
    browser.run("pass()");
    browser.expect("#progress li", "Thinking");
    browser.expect("#start, #refusal", "Reviewing…");
    assertThat(browser.focus()).isEqualTo("start");

    for (int stops = 0; stops <= browser.texts("#reviews a").size(); stops++) {
      browser.press(Browser.TAB);
    }
    browser.run(HOLD_REQUEST);
    browser.press(Browser.ENTER);
    browser.expect("#cancel", "Cancelling…");
    browser.run("fail()");
    browser.expect("#cancel-error", "The review was not cancelled. The service does not answer.");
    browser.expect("#cancel, #status", "Cancel", "Reviewing…");
    assertThat(browser.focus()).isEqualTo("cancel");

    browser.press(Browser.ENTER);
    browser.expect("#status", "Cancelled*");
    assertThat(browser.texts("#status, #cancel, #cancel-error"))
        .singleElement()
        .asString()
        .doesNotContain("stopped");
    assertThat(browser.focus()).isEqualTo("title");
  }

  @Test
  void aRunningReviewStaysInSightAndAnEmptyOneSaysSo() throws Exception {
    Gate gate = new Gate();
    fake.next().waitsAt(gate).answers(Json.object("summary", "Sound", "findings", List.of()));
    // As after an early reload, the page never learns the id from its own request.
    service.start("blog");
    browser.click("#reviews .running");
    browser.expect("#title, #status", "Review of blog", "Reviewing…");

    browser.back();
    browser.expect("#reviews .running, #title", "blog · * · Running");
    browser.click("#reviews .running");
    gate.release();
    browser.expect("#result p", "Sound", "No findings.");

    browser.open(service.address().resolve("/#unknown"));
    browser.expect("#status", "The service no longer has this review.*");
  }

  @Test
  void aRootThatIsMissingOrEmptyIsExplained() throws Exception {
    Path away = Files.move(root, home.resolve("away"));
    try {
      browser.expect("#trouble", "The folder that review.root names cannot be read.*");
      Files.createDirectory(root);
      browser.expect("#trouble, #no-repositories, #start", "There is no repository to review.*");
    } finally {
      Files.deleteIfExists(root);
      Files.move(away, root);
    }
    browser.expect("#no-repositories, #start", "Review");
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void aKilledServiceInterruptsTheReview() throws Exception {
    fake.next().says("Thinking").hangs();
    browser.click("#start");
    browser.expect("#progress li", "Thinking");
    List<ProcessHandle> started = service.program.process.descendants().toList();

    service.program.process.destroyForcibly();

    browser.expect("#status, #cancel", "Interrupted: the connection to the service was lost.");
    browser.expect("#trouble", "The service does not answer.*");
    browser.expect("#reviews .running");
    browser.click("#start");
    browser.expect("#refusal", "The review of shop did not start. The service does not answer.");
    Program.awaitEnd(started);
  }
}
