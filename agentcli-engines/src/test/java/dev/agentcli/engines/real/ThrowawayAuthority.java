package dev.agentcli.engines.real;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** A certificate authority that lives for one test, made with openssl. */
final class ThrowawayAuthority {
  private static final String NEW_CERTIFICATE =
      "req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 ";
  private static final String PASSWORD = "throwaway";

  private final Path folder;

  ThrowawayAuthority(Path folder) throws IOException, InterruptedException {
    this.folder = Files.createDirectories(folder);
    openssl(
        NEW_CERTIFICATE
            + "-keyout ca.key -out ca.pem -subj /CN=agentcli-test"
            + " -addext basicConstraints=critical,CA:TRUE -addext keyUsage=critical,keyCertSign");
  }

  /** The file that a client has to trust. */
  Path certificate() {
    return folder.resolve("ca.pem");
  }

  /** What a server needs to be taken for this host. */
  synchronized SSLContext issue(String host)
      throws IOException, InterruptedException, GeneralSecurityException {
    assertThat(host).matches("[\\w.-]+");
    openssl(
        NEW_CERTIFICATE
            + "-CA ca.pem -CAkey ca.key -keyout host.key -out host.pem -subj /CN=vendor"
            + " -addext extendedKeyUsage=serverAuth -addext subjectAltName=DNS:"
            + host);
    openssl("pkcs12 -export -in host.pem -inkey host.key -out host.p12 -passout pass:" + PASSWORD);
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(
        KeyStore.getInstance(folder.resolve("host.p12").toFile(), PASSWORD.toCharArray()),
        PASSWORD.toCharArray());
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), null, null);
    return context;
  }

  private void openssl(String arguments) throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(("openssl " + arguments).split(" ", -1))
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
  }
}
