/** Starting a child on Linux and macOS, with JNA or without. */
package dev.agentcli.process.posix;
