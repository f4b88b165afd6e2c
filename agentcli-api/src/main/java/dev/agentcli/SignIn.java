package dev.agentcli;

/** Whether a CLI has credentials. No CLI checks them with its provider before a turn. */
public enum SignIn {
  SIGNED_IN,
  SIGNED_OUT,
  /** The CLI cannot tell. */
  UNKNOWN
}
