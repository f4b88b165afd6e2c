/** Imitations of each CLI, written apart from the engines that read them. Not API. */
@NullMarked
package dev.agentcli.testkit.internal.cli;

import org.jspecify.annotations.NullMarked;
