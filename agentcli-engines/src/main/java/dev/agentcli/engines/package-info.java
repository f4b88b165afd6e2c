/** The settings that only one built-in engine has. */
@NullMarked
package dev.agentcli.engines;

import org.jspecify.annotations.NullMarked;
