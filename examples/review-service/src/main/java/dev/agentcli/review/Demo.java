package dev.agentcli.review;

import dev.agentcli.testkit.FakeAgent;
import java.math.BigDecimal;
import java.time.Duration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;

/** Replaces the CLI with a fake, which plays an authored review of the sample repository. */
@Configuration(proxyBeanMethods = false)
@Profile("demo")
class Demo {
  @Bean
  FakeAgent fake(@Value("${demo.pause:1300ms}") Duration pause) {
    FakeAgent fake = FakeAgent.of("claude");
    fake.otherwise()
        .says("This is the fake agent, playing a script. I will start with the cart.")
        .pauses(pause)
        .searches("total", "cart.js:1:export function total(items) {")
        .pauses(pause)
        .readsFile("cart.js")
        .pauses(pause)
        .says("The loop in total() starts at 1. Next I will see how names reach the page.")
        .pauses(pause)
        .searches("innerHTML", "cart.js:8:  row.innerHTML = item.name;")
        .pauses(pause)
        .searches("escape|sanitize", "No matches found")
        .pauses(pause)
        .says("Nothing escapes them. I will write up both faults.")
        .pauses(pause)
        .costs(new BigDecimal("0.04"))
        .answers(
            """
            {"summary": "The cart skips its first item and renders names as HTML.",
             "findings": [
              {"severity": "HIGH", "file": "cart.js", "line": 8,
               "message": "A name such as <img src=x onerror=alert(1)> runs as code. Use textContent."},
              {"severity": "MEDIUM", "file": "cart.js", "line": 3,
               "message": "The loop starts at 1, so the first item is free."}]}
            """);
    return fake;
  }
}
