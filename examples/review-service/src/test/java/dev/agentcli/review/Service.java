package dev.agentcli.review;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The fat jar in a process of its own, and a client for it. */
final class Service implements AutoCloseable {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  final Program program;
  private URI address;

  Service(Path home, String... arguments) throws IOException {
    this(home, Map.of(), arguments);
  }

  Service(Path home, Map<String, String> variables, String... arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-jar",
                "target/review-service.jar",
                "--server.port=0"));
    command.addAll(List.of(arguments));
    program = new Program(home, variables, command);
  }

  URI address() throws IOException {
    if (address == null) {
      address = program.awaitAddress("Tomcat started on port ");
    }
    return address;
  }

  HttpRequest.Builder request(String path) throws IOException {
    return HttpRequest.newBuilder(address().resolve(path)).timeout(Program.PATIENCE);
  }

  static HttpResponse<String> send(HttpRequest.Builder request)
      throws IOException, InterruptedException {
    return HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
  }

  HttpResponse<String> get(String path) throws IOException, InterruptedException {
    return send(request(path));
  }

  HttpResponse<String> order(String repository) throws IOException, InterruptedException {
    return send(ordering(repository));
  }

  HttpRequest.Builder ordering(String repository) throws IOException {
    return request("/reviews")
        .header("Content-Type", "application/json")
        .POST(
            HttpRequest.BodyPublishers.ofString(Json.object("repository", repository).toString()));
  }

  /** Starts a review and gives its path. */
  String start(String repository) throws IOException, InterruptedException {
    HttpResponse<String> response = order(repository);
    assertThat(response.statusCode()).as(response.body()).isEqualTo(202);
    return "/reviews/" + Json.parse(response.body()).string("id");
  }

  /** Connects to a review's stream, and gives the data of its events as they come. */
  Stream<Json> events(String review) throws IOException, InterruptedException {
    return HTTP.send(request(review + "/events").build(), HttpResponse.BodyHandlers.ofLines())
        .body()
        .filter(line -> line.startsWith("data: "))
        .map(line -> Json.parse(line.substring("data: ".length())));
  }

  Json awaitReport(String review) throws IOException, InterruptedException {
    return events(review).reduce((earlier, later) -> later).orElseThrow();
  }

  /** A meter's first measurement, which for a timer is its count. */
  double metric(String query) throws IOException, InterruptedException {
    HttpResponse<String> response = get("/actuator/metrics/" + query);
    return response.statusCode() == 404
        ? 0
        : Json.parse(response.body())
            .list("measurements")
            .get(0)
            .decimal("value")
            .orElseThrow()
            .doubleValue();
  }

  @Override
  public void close() {
    program.close();
  }
}
