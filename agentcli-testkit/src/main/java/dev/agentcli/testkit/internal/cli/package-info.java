/** What the imitated CLIs share. They are written apart from the engines. Not API. */
@NullMarked
package dev.agentcli.testkit.internal.cli;

import org.jspecify.annotations.NullMarked;
