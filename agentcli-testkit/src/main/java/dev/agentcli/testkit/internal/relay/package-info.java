/** The fake's executable, which passes its streams to the test's JVM. Not API. */
@NullMarked
package dev.agentcli.testkit.internal.relay;

import org.jspecify.annotations.NullMarked;
