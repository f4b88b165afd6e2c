package dev.agentcli.review;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.agentcli.AgentException;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** The HTTP API. */
@RestController
class ReviewController {
  private static final Duration KEEP_ALIVE = Duration.ofSeconds(15);

  record Order(@Nullable String repository) {}

  private final Repositories repositories;
  private final Reviews reviews;
  private final ObjectMapper json;

  ReviewController(Repositories repositories, Reviews reviews, ObjectMapper json) {
    this.repositories = repositories;
    this.reviews = reviews;
    this.json = json;
  }

  @GetMapping("/repositories")
  List<String> repositories() throws IOException {
    return repositories.names();
  }

  @GetMapping("/reviews")
  List<Reviews.Summary> reviews() {
    return reviews.list();
  }

  // Only JSON, which another site's page cannot send here without the browser asking first.
  @PostMapping(path = "/reviews", consumes = MediaType.APPLICATION_JSON_VALUE)
  @ResponseStatus(HttpStatus.ACCEPTED)
  Map<String, String> start(@RequestBody Order order) throws IOException {
    String name = order.repository();
    if (name == null) {
      throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "Name a \"repository\"");
    }
    Path repository = repositories.find(name).orElseThrow(() -> missing("repository", name));
    return reviews
        .start(repository)
        .map(id -> Map.of("id", id))
        .orElseThrow(
            () ->
                new ResponseStatusException(
                    HttpStatus.TOO_MANY_REQUESTS, "Too many reviews are running. Try again later"));
  }

  @GetMapping("/reviews/{id}")
  ResponseEntity<Report> report(@PathVariable String id) {
    return find(id)
        .feed
        .report()
        .map(ResponseEntity::ok)
        .orElseGet(() -> ResponseEntity.accepted().build());
  }

  @DeleteMapping("/reviews/{id}")
  @ResponseStatus(HttpStatus.ACCEPTED)
  void cancel(@PathVariable String id) {
    find(id).cancel();
  }

  /** Writes on the request's own thread, which is all that a slow browser can hold up. */
  @GetMapping("/reviews/{id}/events")
  void events(
      @PathVariable String id,
      @RequestHeader(name = "Last-Event-ID", defaultValue = "0") int lastSeen,
      HttpServletResponse response)
      throws IOException, InterruptedException {
    Feed feed = find(id).feed;
    response.setContentType("text/event-stream;charset=UTF-8");
    PrintWriter out = response.getWriter();
    int seen = Math.max(0, lastSeen);
    // checkError() flushes, and is true once the browser has gone.
    while (!out.checkError()) {
      Feed.Page page = feed.after(seen, KEEP_ALIVE);
      for (String event : page.events()) {
        seen++;
        out.print("id: " + seen + "\ndata: " + event + "\n\n");
      }
      if (page.report().isPresent()) {
        out.print("event: report\ndata: " + json.writeValueAsString(page.report().get()) + "\n\n");
        return;
      } else if (page.events().isEmpty()) {
        out.print(": waiting\n\n");
      }
    }
  }

  @ExceptionHandler
  ProblemDetail couldNotRun(AgentException e) {
    return ProblemDetail.forStatusAndDetail(HttpStatus.SERVICE_UNAVAILABLE, e.getMessage());
  }

  @ExceptionHandler
  ProblemDetail couldNotList(FileSystemException e) {
    return ProblemDetail.forStatusAndDetail(
        HttpStatus.SERVICE_UNAVAILABLE, "The folder that review.root names cannot be read");
  }

  private Reviews.Running find(String id) {
    return reviews.find(id).orElseThrow(() -> missing("review", id));
  }

  private static ResponseStatusException missing(String what, String name) {
    return new ResponseStatusException(
        HttpStatus.NOT_FOUND, "There is no " + what + " '" + name + "'");
  }
}
