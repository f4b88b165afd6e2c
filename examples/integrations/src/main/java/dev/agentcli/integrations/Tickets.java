package dev.agentcli.integrations;

/** An application's tool, annotated for both frameworks. */
public final class Tickets {
  @org.springframework.ai.tool.annotation.Tool(description = "Finds a ticket by its id")
  @dev.langchain4j.agent.tool.Tool("Finds a ticket by its id")
  public String findTicket(String id) {
    if (!id.equals("T-7")) {
      throw new IllegalArgumentException("There is no ticket " + id);
    }
    return "The total ignores discounts";
  }
}
