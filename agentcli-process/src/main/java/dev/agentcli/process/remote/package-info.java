/** Running programs in a container or over SSH, through one link to a supervisor there. */
package dev.agentcli.process.remote;
