package dev.agentcli.review;

import java.util.List;

/** The agent's answer. agentcli derives the schema from this class, and validates against it. */
record Review(String summary, List<Finding> findings) {
  record Finding(Severity severity, String file, int line, String message) {}

  enum Severity {
    HIGH,
    MEDIUM,
    LOW
  }
}
