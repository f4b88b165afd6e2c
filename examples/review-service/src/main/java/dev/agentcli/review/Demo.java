package dev.agentcli.review;

import dev.agentcli.testkit.FakeAgent;
import java.math.BigDecimal;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;

/** Replaces the CLI with a fake, which plays an authored review of the sample repository. */
@Configuration(proxyBeanMethods = false)
@Profile("demo")
class Demo {
  @Bean
  FakeAgent fake() {
    FakeAgent fake = FakeAgent.of("claude");
    fake.otherwise()
        .says("This is the fake agent, playing a script. I will start with the cart.")
        .readsFile("cart.js")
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
