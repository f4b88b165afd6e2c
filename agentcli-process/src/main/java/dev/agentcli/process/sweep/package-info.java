/** Finding a run's processes in a process table, where there is no reaper. */
package dev.agentcli.process.sweep;
