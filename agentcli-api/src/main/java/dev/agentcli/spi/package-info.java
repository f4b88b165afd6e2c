/** What an engine or a launcher implements. Start at {@link dev.agentcli.spi.Engine}. */
@NullMarked
package dev.agentcli.spi;

import org.jspecify.annotations.NullMarked;
