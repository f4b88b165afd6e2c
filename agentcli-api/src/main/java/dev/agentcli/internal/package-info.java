/** The turn loop. Not exported, and free to change. */
@NullMarked
package dev.agentcli.internal;

import org.jspecify.annotations.NullMarked;
