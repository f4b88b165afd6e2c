/** Offline tests of code that drives agent CLIs. */
@NullMarked
package dev.agentcli.testkit;

import org.jspecify.annotations.NullMarked;
