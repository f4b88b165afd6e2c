package com.example.acme;

import static dev.agentcli.Failure.Kind.MODEL_UNAVAILABLE;

import dev.agentcli.Access;
import dev.agentcli.spi.JsonLinesEngine;

/** Drives the acme CLI. */
public final class AcmeEngine extends JsonLinesEngine {
  public AcmeEngine() {
    super(
        builder("acme")
            .version("--version")
            .args("run", "--jsonl")
            .access(Access.READ_ONLY, "--no-write")
            .access(Access.AS_CONFIGURED)
            .model("--model")
            .resume("--session")
            .on("start", (json, out) -> out.session(json.string("id")))
            .on("text", (json, out) -> out.message(json.string("text")))
            .on("bad_model", (json, out) -> out.failed(MODEL_UNAVAILABLE, json.string("message")))
            .on("done", (json, out) -> out.completed()));
  }
}
