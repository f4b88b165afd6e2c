/** One task across many repositories and machines, on Temporal and agentcli's public API. */
@NullMarked
package dev.agentcli.fleet;

import org.jspecify.annotations.NullMarked;
