/** What every system shares: the contracts, pipes, waits, lookup and private files. */
package dev.agentcli.process.os;
