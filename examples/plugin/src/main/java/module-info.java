module com.example.acme {
  requires dev.agentcli;

  provides dev.agentcli.spi.Engine with
      com.example.acme.AcmeEngine;
}
