/** AssertJ assertions for results and events. AssertJ is the user's own dependency. */
@NullMarked
package dev.agentcli.testkit.assertj;

import org.jspecify.annotations.NullMarked;
