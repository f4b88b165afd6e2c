/** A command line that uses only agentcli's public API. */
@NullMarked
package dev.agentcli.cli;

import org.jspecify.annotations.NullMarked;
