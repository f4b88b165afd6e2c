/** The turns with which {@code AccessCheck} tries to break a level. */
@NullMarked
package dev.agentcli.testkit.internal.access;

import org.jspecify.annotations.NullMarked;
