package dev.agentcli.engines.opencode;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Session;
import dev.agentcli.engines.acp.AcpDecoder;
import dev.agentcli.engines.acp.AcpDialect;
import dev.agentcli.engines.acp.AcpPolicy;
import dev.agentcli.engines.acp.AcpProtocol;
import dev.agentcli.engines.acp.AcpTraits;
import dev.agentcli.engines.common.inspect.Outputs;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Report;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Lists past sessions, reads one and deletes one. */
final class OpenCodeSessions {
  private final Plan plan;
  private final Request request;
  private final Major major;
  private final OpenCodeQueries queries;

  OpenCodeSessions(Plan plan, OpenCodeQueries queries) {
    this.plan = plan;
    this.queries = queries;
    request = plan.request();
    major = Major.of(plan.installation());
  }

  Launch launch() {
    if (request.task() == Request.Task.LIST_SESSIONS) {
      return new Launch.Direct(this::list);
    }
    Session session = request.session().orElseThrow();
    Optional<OpenCodeQueries.Stored> stored = queries.session(session, true);
    if (stored.isEmpty()) {
      return new Launch.Fail(
          Failure.of(Failure.Kind.SESSION_NOT_FOUND, "OpenCode has no session " + session.id()));
    }
    return request.task() == Request.Task.READ_HISTORY
        ? history()
        : new Launch.Direct(report -> delete(session.id()));
  }

  /** ACP has only the newest hundred on version 1, and those of subagents too on version 2. */
  private Verdict list(Report report) {
    String directory = PathText.of(request.directory());
    String purpose = "list OpenCode's sessions";
    List<Json> sessions;
    if (major == Major.V1) {
      String hex = HexFormat.of().formatHex(directory.getBytes(StandardCharsets.UTF_8));
      String query =
          "select id, title, time_updated from session where parent_id is null and directory = cast(x'%s' as text)"
              .formatted(hex);
      sessions = Outputs.json(queries.ask("db", query, "--format=json"), purpose).list();
    } else {
      String encoded = URLEncoder.encode(directory, StandardCharsets.UTF_8).replace("+", "%20");
      String path = "/api/session?parentID=null&limit=1000000&directory=" + encoded;
      sessions = Outputs.json(queries.ask("api", "GET", path), purpose).list("data");
    }
    for (Json session : sessions) {
      long updated =
          session.integer("time_updated").orElse(session.get("time").integer("updated").orElse(0));
      report.listSession(
          session.string("id"), session.string("title"), Instant.ofEpochMilli(updated));
    }
    return Verdict.completed("");
  }

  private Verdict delete(String id) {
    Probes.Output output =
        major == Major.V1
            ? queries.ask("session", "delete", id)
            : queries.ask("api", "DELETE", "/api/session/" + id);
    if (!output.status().isSuccess()) {
      throw Outputs.failure(output, "delete the OpenCode session");
    }
    return Verdict.completed("");
  }

  private Launch history() {
    Command.Builder command = queries.silence(Major.server(plan.installation()));
    if (major == Major.V1) {
      RepositoryPlugins.refuse(request.directory(), plan.probes());
      OpenCodeLaunch.keepPortPrivate(plan, command);
    }
    AcpDecoder decoder =
        new OpenCodeDialect(
            new OpenCodeServers(request), new OpenCodeHook(request), Locations.home(plan.probes()));
    AcpPolicy policy =
        new AcpPolicy() {
          @Override
          public Optional<Function<Probes, List<Json>>> recovery() {
            return Optional.of(
                probes ->
                    new StoredHistory(new Plan(request, plan.installation(), probes)).updates());
          }
        };
    return plan.start(
        command.directory(request.directory()).build(),
        AcpProtocol.NAME,
        AcpProtocol.of(request, new AcpDialect(AcpTraits.ORDERLY, decoder, policy)));
  }
}
