/** An agent in Spring Boot. */
@NullMarked
package dev.agentcli.integrations.boot;

import org.jspecify.annotations.NullMarked;
