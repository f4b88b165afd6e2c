package dev.agentcli;

import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An object's fields in order. It is filled before it goes into a {@link Json}, and never after.
 */
final class JsonFields {
  /** Up to this many names are searched faster than a hash table is built. */
  private static final int FEW = 16;

  /** Names and values in turn. */
  private Object[] slots = new Object[12];

  private int size;

  /** A bit for each name's hash, by which most absent names need no search. */
  private long hashes;

  private @Nullable Map<String, Integer> positions;

  int size() {
    return size;
  }

  String name(int index) {
    return (String) slots[2 * index];
  }

  Json value(int index) {
    return (Json) slots[2 * index + 1];
  }

  Json get(String name) {
    int index = indexOf(name);
    return index < 0 ? Json.MISSING : value(index);
  }

  private int indexOf(String name) {
    int hash = name.hashCode();
    if ((hashes & (1L << hash)) == 0) {
      return -1;
    } else if (positions != null) {
      return positions.getOrDefault(name, -1);
    }
    for (int i = 0; i < size; i++) {
      String own = name(i);
      if (own.hashCode() == hash && own.equals(name)) {
        return i;
      }
    }
    return -1;
  }

  /** A name that is there already keeps its place. */
  void set(String name, Json value) {
    int index = indexOf(name);
    if (index < 0) {
      index = add(name);
    }
    slots[2 * index + 1] = value;
  }

  private int add(String name) {
    if (2 * size == slots.length) {
      slots = Arrays.copyOf(slots, 4 * size);
    }
    slots[2 * size++] = name;
    hashes |= 1L << name.hashCode();
    if (size > FEW) {
      if (positions == null) {
        positions = new HashMap<>();
      }
      for (int i = positions.size(); i < size; i++) {
        positions.put(name(i), i);
      }
    }
    return size - 1;
  }

  JsonFields copy() {
    JsonFields copy = new JsonFields();
    for (int i = 0; i < size; i++) {
      copy.set(name(i), value(i));
    }
    return copy;
  }

  Map<String, Json> toMap() {
    Map<String, Json> map = new LinkedHashMap<>();
    for (int i = 0; i < size; i++) {
      map.put(name(i), value(i));
    }
    return Collections.unmodifiableMap(map);
  }

  /** Whatever the order. */
  @Override
  public boolean equals(@Nullable Object other) {
    if (this == other) {
      return true;
    }
    if (!(other instanceof JsonFields fields) || fields.size != size) {
      return false;
    }
    for (int i = 0; i < size; i++) {
      Object theirs = fields.get(name(i));
      if (!value(i).equals(theirs)) {
        return false;
      }
    }
    return true;
  }

  @Override
  public int hashCode() {
    int hash = 0;
    for (int i = 0; i < size; i++) {
      hash += name(i).hashCode() ^ value(i).hashCode();
    }
    return hash;
  }
}
