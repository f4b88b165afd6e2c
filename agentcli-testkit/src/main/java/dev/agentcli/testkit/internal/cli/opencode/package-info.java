/** The imitations of both OpenCodes. Not API. */
@NullMarked
package dev.agentcli.testkit.internal.cli.opencode;

import org.jspecify.annotations.NullMarked;
