package dev.agentcli.process.os;

import java.io.IOException;

/** Starts a direct child of the JVM, with pipes for its three streams and no other descriptor. */
public interface Spawner {
  Child spawn(Invocation invocation) throws IOException;
}
