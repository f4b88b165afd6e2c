/** Windows: Job Objects, command lines and batch shims. */
package dev.agentcli.process.windows;
