package dev.agentcli.internal.event;

import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The first items of a kind that a result keeps. The rest are only counted, to bound memory. */
final class BoundedList<T> {
  private final int limit;
  private final Collection<T> items;
  private long omitted;

  BoundedList(int limit, Collection<T> items) {
    this.limit = limit;
    this.items = items;
  }

  void add(T item) {
    if (items.size() < limit) {
      items.add(item);
    } else if (!(items instanceof Set && items.contains(item))) {
      omitted++;
    }
  }

  List<T> items() {
    return List.copyOf(items);
  }

  /** A warning about what was left out, if anything was. */
  Optional<String> omission(String what) {
    return omitted == 0
        ? Optional.empty()
        : Optional.of(omitted + " more " + what + " are left out of this result");
  }
}
