/** An agent in LangChain4j. */
@NullMarked
package dev.agentcli.integrations.langchain4j;

import org.jspecify.annotations.NullMarked;
