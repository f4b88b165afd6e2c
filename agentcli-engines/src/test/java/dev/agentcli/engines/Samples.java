package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Attachment;
import java.util.Base64;

/** The smallest whole files to attach. */
public final class Samples {
  public static final Attachment GIF =
      Attachment.of(
          "a.gif",
          Base64.getDecoder()
              .decode("R0lGODdhAQABAIEAAP8AAAAAAAAAAAAAACwAAAAAAQABAAAIBAABBAQAOw=="));
  public static final Attachment PDF =
      Attachment.of(
          "a.pdf", "%PDF-1.4\nxref\n0 0\ntrailer<<>>\nstartxref\n9\n%%EOF\n".getBytes(UTF_8));

  private Samples() {}
}
