/** The checks behind the engine contract. Not API. */
@NullMarked
package dev.agentcli.testkit.internal.contract;

import org.jspecify.annotations.NullMarked;
