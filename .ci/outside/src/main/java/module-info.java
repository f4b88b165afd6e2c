module com.example.outside {
  requires dev.agentcli.engines;

  // Jackson makes the typed answer.
  opens com.example.outside;
}
