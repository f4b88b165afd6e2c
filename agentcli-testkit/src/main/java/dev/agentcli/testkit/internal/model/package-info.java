/** The scripted model's responses, in each provider's format. Not API. */
@NullMarked
package dev.agentcli.testkit.internal.model;

import org.jspecify.annotations.NullMarked;
