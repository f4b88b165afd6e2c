package dev.agentcli.testkit.internal.contract;

import dev.agentcli.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A record's near relatives: what another version of its CLI might print. */
final class Mutants {
  private static final int DEPTH = 4;

  private Mutants() {}

  /** The record with one field dropped, null or of another type, for each field in turn. */
  static List<Json> of(Json record) {
    return of(record, DEPTH);
  }

  private static List<Json> of(Json json, int depth) {
    List<Json> mutants = new ArrayList<>();
    if (depth == 0) {
      return mutants;
    }
    json.fields()
        .forEach(
            (name, value) -> {
              Map<String, Json> others = new LinkedHashMap<>(json.fields());
              others.remove(name);
              mutants.add(Json.of(others));
              mutants.add(json.with(name, null));
              mutants.add(json.with(name, value.string().isEmpty() ? Json.of("x") : Json.of(-1)));
              of(value, depth - 1).forEach(inner -> mutants.add(json.with(name, inner)));
            });
    if (!json.list().isEmpty()) {
      mutants.add(Json.of(List.of()));
      of(json.list().get(0), depth).forEach(first -> mutants.add(Json.of(List.of(first))));
    }
    return mutants;
  }
}
