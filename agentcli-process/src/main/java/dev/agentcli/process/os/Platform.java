package dev.agentcli.process.os;

import java.io.File;
import java.io.IOException;

/** How one kind of system starts a program so that all its processes can be ended. */
public interface Platform {
  boolean WINDOWS = File.separatorChar == '\\';
  boolean LINUX = System.getProperty("os.name").equals("Linux");
  boolean MACOS = System.getProperty("os.name").startsWith("Mac");

  /** Starts the program. If that fails, no process is left. */
  ProcessTree start(Invocation invocation) throws IOException;

  Watchdog watchdog();
}
