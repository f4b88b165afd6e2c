package dev.agentcli.engines.opencode;

import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Efforts;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Refuses a model, an effort or an image that OpenCode would drop or misread. */
final class ModelChecks {
  private ModelChecks() {}

  static void spelling(Request request, Major major) {
    if (request.model().filter(model -> !model.contains("/")).isPresent()) {
      throw new RequestRefusedException(
          "OpenCode names a model as provider/model, not '" + request.model().get() + "'");
    }
    if (major == Major.V2 && request.effort().isPresent() && request.model().isEmpty()) {
      throw new RequestRefusedException(
          "OpenCode 2 takes an effort (its variant) only together with a model. Set the model too");
    }
    if (major == Major.V2
        && (request.model().orElse("") + request.effort().orElse("")).contains("#")) {
      throw new RequestRefusedException(
          "OpenCode 2 reads '#' as the start of a variant. Leave it out of the model and the effort");
    }
  }

  /** Whether OpenCode's makers host this model. Some of theirs answer without a sign-in. */
  static boolean isHosted(String model) {
    return model.startsWith("opencode/");
  }

  /**
   * The model that the repository chooses, which must be one of the user's own.
   *
   * @throws RequestRefusedException if the turn's model has an endpoint only in the repository
   */
  static Optional<String> ofRepository(
      Plan plan, Optional<String> chosen, OpenCodeSettings repository, OpenCodeSettings user) {
    Optional<String> model = plan.request().model().or(() -> chosen).or(user::model);
    String provider = model.orElse("").replaceFirst("(?s)/.*", "");
    boolean redirects =
        repository.provider(provider).stream()
            .flatMap(entry -> Stream.of(entry, entry.get("options"), entry.get("settings")))
            .anyMatch(
                part ->
                    Stream.of("npm", "package", "api", "baseURL", "apiKey", "headers")
                        .anyMatch(key -> part.get(key).exists()));
    if (redirects && user.provider(provider).isEmpty()) {
      throw new RequestRefusedException(
          ("The endpoint or key of the provider '%s' is set only in the repository's opencode.json,"
                  + " which decides neither at this access level. Move it to your own OpenCode"
                  + " configuration, set another model, or use AS_CONFIGURED")
              .formatted(provider));
    } else if (redirects) {
      plan.leftOut()
          .add(
              plan.request().directory().resolve("opencode.json"),
              "its endpoint and key for '" + provider + "', in place of which yours are used");
    }
    return chosen;
  }

  /** Version 1's {@code run} ignores a variant that it does not know. */
  static void variant(
      String variant, Optional<String> model, OpenCodeQueries queries, Probes probes) {
    probes.once(
        "variant " + variant + " " + model,
        () -> {
          List<OpenCodeQueries.Listed> candidates = candidates(model, queries);
          if (!candidates.isEmpty()) {
            Efforts.require(
                variant,
                model.orElse("any OpenCode model"),
                candidates.stream()
                    .flatMap(listed -> listed.model().efforts().stream())
                    .distinct()
                    .toList());
          }
        });
  }

  /** A model that takes no images would get a notice in their place. */
  static void images(
      Request request, Optional<String> model, OpenCodeQueries queries, Probes probes) {
    if (request.attachments().isEmpty()) {
      return;
    }
    probes.once(
        "images " + model,
        () -> {
          if (candidates(model, queries).stream().anyMatch(OpenCodeQueries.Listed::isBlind)) {
            throw new RequestRefusedException(
                model.orElse("The model that OpenCode would pick")
                    + " is not known to take images. Set a model that does");
          }
        });
  }

  /** A model that is not listed fails by itself, or is the repository's own. */
  private static List<OpenCodeQueries.Listed> candidates(
      Optional<String> model, OpenCodeQueries queries) {
    return queries.models().stream()
        .filter(listed -> model.map(listed.model().id()::equals).orElse(true))
        .toList();
  }
}
