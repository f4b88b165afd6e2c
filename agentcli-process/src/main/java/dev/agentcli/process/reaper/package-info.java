/** Linux: a parent for each run, which proves that none of its processes is left. */
package dev.agentcli.process.reaper;
