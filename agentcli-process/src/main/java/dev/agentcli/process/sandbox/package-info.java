/** Runs a command that the operating system holds to a policy. */
package dev.agentcli.process.sandbox;
