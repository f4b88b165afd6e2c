/** Gives each process of a fake agent its script. Not API. */
@NullMarked
package dev.agentcli.testkit.internal.fake;

import org.jspecify.annotations.NullMarked;
