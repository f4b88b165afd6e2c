package dev.agentcli.process;

import java.io.IOException;

/** Starts a direct child of the JVM, with pipes for its three streams and no other descriptor. */
interface Spawner {
  Child spawn(Invocation invocation) throws IOException;
}
