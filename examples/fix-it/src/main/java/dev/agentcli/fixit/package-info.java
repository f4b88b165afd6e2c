/** Has an agent fix a failing test, and keeps the change only if the tests pass. */
@NullMarked
package dev.agentcli.fixit;

import org.jspecify.annotations.NullMarked;
