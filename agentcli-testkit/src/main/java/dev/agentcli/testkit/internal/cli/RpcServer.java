package dev.agentcli.testkit.internal.cli;

import static dev.agentcli.testkit.internal.cli.Wire.json;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.testkit.internal.relay.Connection;
import java.util.Optional;

/** A two-way CLI that speaks JSON-RPC, a message a line. */
public abstract class RpcServer extends TwoWay {
  /** A request that is answered with this error. */
  public static final class Refusal extends RuntimeException {
    private final transient Json error;

    public Refusal(int code, String message) {
      this(code, message, Json.MISSING);
    }

    public Refusal(int code, String message, Json data) {
      Json plain = json("{'code':$,'message':$}", code, message);
      error = data.exists() ? plain.with("data", data) : plain;
    }
  }

  private final Json envelope;
  private Json promptId = Json.MISSING;
  private int requests;

  /** The envelope has the members that every message starts with. */
  protected RpcServer(Connection process, FakeState state, Json envelope) {
    super(process, state);
    this.envelope = envelope;
  }

  /** The role of a message that has a method. */
  protected abstract Role role(String method, Json params);

  /** Gives the result of a request, or throws a {@link Refusal}. */
  protected abstract Json serve(String method, Json params);

  /** Gives a prompt's text and notes the rest in the call, or throws a {@link Refusal}. */
  protected abstract String prompt(Json params);

  @Override
  protected final Role role(Json message) {
    if (message.get("method").exists()) {
      return role(message.string("method"), message.get("params"));
    }
    return message.get("id").exists() ? Role.ANSWER : Role.OTHER;
  }

  @Override
  protected final Json requestId(Json message) {
    return message.get("id");
  }

  @Override
  protected final void handle(Json message) {
    if (!message.get("id").exists()) {
      return;
    }
    try {
      Json result = serve(message.string("method"), message.get("params"));
      print(envelope.with("id", message.get("id")).with("result", result));
    } catch (Refusal refusal) {
      refuse(message.get("id"), refusal);
    }
  }

  @Override
  protected final Optional<String> accept(Json message) {
    promptId = message.get("id");
    try {
      return Optional.of(prompt(message.get("params")));
    } catch (Refusal refusal) {
      refusePrompt(refusal);
      return Optional.empty();
    }
  }

  @Override
  protected final Json toPrompt(Json answer) {
    return answer.with("id", promptId);
  }

  protected final void answerPrompt(Json result) {
    print(envelope.with("id", promptId).with("result", result));
  }

  protected final void refusePrompt(Refusal refusal) {
    refuse(promptId, refusal);
  }

  protected final void refuse(Json id, Refusal refusal) {
    print(envelope.with("id", id).with("error", refusal.error));
  }

  public final void announce(String method, Json params) {
    print(envelope.with("method", method).with("params", params));
  }

  public final Json request(String method, Json params) {
    return envelope.with("method", method).with("id", requests++).with("params", params);
  }

  /**
   * What stops this session from being reopened. That is known before any prompt, so a script that
   * says so is used up here.
   */
  protected final Optional<Failure.Kind> obstacle(String id) {
    return sessions.has(id)
        ? state.takeSessionFailure.get()
        : Optional.of(Failure.Kind.SESSION_NOT_FOUND);
  }
}
