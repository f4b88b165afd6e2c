package dev.agentcli.process.windows;

import com.sun.jna.Native;
import java.io.IOException;

/** The failure of the Windows call that this thread made last. */
final class WindowsError extends IOException {
  private static final int FROM_SYSTEM_WITHOUT_INSERTS = 0x1200;

  private WindowsError(String message) {
    super(message);
  }

  static void check(Kernel32 kernel, boolean succeeded, String what) throws WindowsError {
    if (!succeeded) {
      int error = Native.getLastError();
      char[] text = new char[512];
      int length =
          kernel.FormatMessageW(
              FROM_SYSTEM_WITHOUT_INSERTS, null, error, 0, text, text.length, null);
      throw new WindowsError(
          what + ": " + new String(text, 0, length).strip() + " (error " + error + ")");
    }
  }
}
