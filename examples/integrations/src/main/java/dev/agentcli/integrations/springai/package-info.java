/** An agent in Spring AI. */
@NullMarked
package dev.agentcli.integrations.springai;

import org.jspecify.annotations.NullMarked;
