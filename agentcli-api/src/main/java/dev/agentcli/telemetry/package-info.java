/**
 * Observers for OpenTelemetry and Micrometer. Each needs its library, which agentcli does not
 * bring.
 */
@NullMarked
package dev.agentcli.telemetry;

import org.jspecify.annotations.NullMarked;
