package dev.agentcli.review;

import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** The properties under "review". The README describes each. */
@ConfigurationProperties(prefix = "review", ignoreUnknownFields = false)
record Settings(
    @DefaultValue("") String root,
    @DefaultValue("claude") String engine,
    @Nullable String executable,
    @Nullable String model,
    @DefaultValue("2") int concurrency,
    @Nullable BigDecimal maxCost,
    @Nullable Long maxTokens,
    @DefaultValue("10m") Duration timeout) {
  Settings {
    if (root.isBlank() || !Files.isDirectory(Path.of(root))) {
      throw new IllegalArgumentException(
          "review.root must be the folder that holds the repositories, not '" + root + "'");
    }
    if (concurrency < 1) {
      throw new IllegalArgumentException(
          "review.concurrency must be at least 1, not " + concurrency);
    }
  }
}
