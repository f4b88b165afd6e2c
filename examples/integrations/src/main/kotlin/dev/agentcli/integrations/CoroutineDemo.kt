@file:JvmName("CoroutineDemo")

package dev.agentcli.integrations

import dev.agentcli.Agent
import dev.agentcli.Prompt
import dev.agentcli.testkit.FakeAgent
import dev.agentcli.testkit.Gate
import io.opentelemetry.context.Context
import io.opentelemetry.extension.kotlin.asContextElement
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.runInterruptible

/** Awaits one turn, and cancels the next while it works. */
fun show(fake: FakeAgent, agent: Agent) {
  val working = Gate()
  fake.next().says("It is a shop.")
  fake.next().says("I will read every file.").waitsAt(working)
  runBlocking(Context.current().asContextElement()) {
    println("await: " + agent.await(Prompt.of("What is this project?")).text())
    val job = launch { agent.await(Prompt.of("Review all of it")) }
    runInterruptible(Dispatchers.IO) { working.awaitArrival() }
    job.cancelAndJoin()
    println("cancelled: " + job.isCancelled)
  }
}
