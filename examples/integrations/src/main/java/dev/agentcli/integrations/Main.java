package dev.agentcli.integrations;

import dev.agentcli.Agent;
import dev.agentcli.Json;
import dev.agentcli.TurnObserver;
import dev.agentcli.integrations.boot.AgentConfiguration;
import dev.agentcli.integrations.boot.AgentHealthIndicator;
import dev.agentcli.integrations.langchain4j.AgentModel;
import dev.agentcli.integrations.springai.AgentChatModel;
import dev.agentcli.telemetry.OpenTelemetryObserver;
import dev.agentcli.testkit.FakeAgent;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.TokenStream;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.Scope;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.boot.Banner;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import reactor.core.scheduler.Schedulers;

/** Shows each integration on the fake agent, and prints its spans. */
public final class Main {
  private static final List<String> NAMES =
      List.of("spring-ai", "langchain4j", "spring-boot", "kotlin");

  interface Assistant {
    String answer(String question);

    TokenStream stream(String question);
  }

  private final FakeAgent fake;
  private final Path directory;
  private final TurnObserver observer;
  private final Agent agent;

  private Main(FakeAgent fake, Path directory, TurnObserver observer) {
    this.fake = fake;
    this.directory = directory;
    this.observer = observer;
    agent = fake.agent().directory(directory).observer(observer).build();
  }

  public static void main(String[] args) throws IOException {
    List<String> names = args.length == 0 ? NAMES : List.of(args);
    if (!NAMES.containsAll(names)) {
      System.err.println("Usage: run [" + String.join(" | ", NAMES) + "]...");
      System.exit(2);
    }
    SpanPrinter spans = new SpanPrinter();
    SdkTracerProvider tracing =
        SdkTracerProvider.builder().addSpanProcessor(SimpleSpanProcessor.create(spans)).build();
    Path directory = Files.createTempDirectory("shop");
    try (OpenTelemetrySdk sdk = OpenTelemetrySdk.builder().setTracerProvider(tracing).build();
        FakeAgent fake = FakeAgent.of("claude")) {
      Main demo = new Main(fake, directory, OpenTelemetryObserver.of(sdk));
      for (String name : names) {
        System.out.println("== " + name);
        Span span = sdk.getTracer("demo").spanBuilder(name).startSpan();
        try (Scope scope = span.makeCurrent()) {
          demo.show(name);
        }
        span.end();
        spans.flush();
      }
    } finally {
      Files.delete(directory);
    }
  }

  private void show(String name) {
    switch (name) {
      case "spring-ai" -> springAi();
      case "langchain4j" -> langChain4j();
      case "spring-boot" -> springBoot();
      default -> CoroutineDemo.show(fake, agent);
    }
  }

  private void scriptTwoAnswers() {
    fake.next()
        .callsHostTool("findTicket", Json.object("id", "T-7"))
        .says("The total ignores discounts.");
    fake.next().says("Subtract them before the tax.");
  }

  private void springAi() {
    scriptTwoAnswers();
    // A stream starts on one of Reactor's threads, which needs the caller's span.
    Schedulers.onScheduleHook("opentelemetry", task -> Context.current().wrap(task));
    ChatClient chat = ChatClient.create(new AgentChatModel(agent));

    System.out.println(
        "call: " + chat.prompt("What is T-7 about?").tools(new Tickets()).call().content());
    System.out.print("stream: ");
    chat.prompt("How do I apply discounts?").stream()
        .content()
        .doOnNext(Main::printPiece)
        .blockLast();
    System.out.println();
  }

  private void langChain4j() {
    scriptTwoAnswers();
    AgentModel model = new AgentModel(agent, new Tickets());
    Assistant assistant =
        AiServices.builder(Assistant.class)
            .chatModel(model)
            .streamingChatModel(model.streaming())
            .build();

    System.out.println("call: " + assistant.answer("What is T-7 about?"));
    System.out.print("stream: ");
    CompletableFuture<Object> done = new CompletableFuture<>();
    assistant.stream("How do I apply discounts?")
        .onPartialResponse(Main::printPiece)
        .onCompleteResponse(done::complete)
        .onError(done::completeExceptionally)
        .start();
    done.join();
    System.out.println();
  }

  private static void printPiece(String piece) {
    System.out.print("[" + piece + "]");
  }

  private void springBoot() {
    fake.next().says("It is a shop.");
    try (ConfigurableApplicationContext application =
        new SpringApplicationBuilder(AgentConfiguration.class)
            .bannerMode(Banner.Mode.OFF)
            .initializers(context -> context.getBeanFactory().registerSingleton("spans", observer))
            .run(properties(fake, directory).toArray(String[]::new))) {
      System.out.println("health: " + application.getBean(AgentHealthIndicator.class).health());
      System.out.println(
          "run: " + application.getBean(Agent.class).run("What is this project?").text());
    }
  }

  /** The arguments that point an application at the fake. */
  static List<String> properties(FakeAgent fake, Path directory) {
    List<String> properties = new ArrayList<>();
    properties.add("--agent.engine=" + fake.engine());
    properties.add("--agent.executable=" + fake.executable());
    properties.add("--agent.directory=" + directory);
    fake.environment()
        .forEach((name, value) -> properties.add("--agent.environment[" + name + "]=" + value));
    return properties;
  }
}
