/** A code review service on Spring Boot that uses only agentcli's public API. */
@NullMarked
package dev.agentcli.review;

import org.jspecify.annotations.NullMarked;
