package dev.agentcli.integrations

import dev.agentcli.Outcome
import dev.agentcli.Prompt
import dev.agentcli.TurnObserver
import dev.agentcli.TurnResult
import dev.agentcli.testkit.FakeAgent
import dev.agentcli.testkit.Gate
import java.nio.file.Path
import java.util.concurrent.CopyOnWriteArrayList
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.Job
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.runInterruptible
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.extension.RegisterExtension
import org.junit.jupiter.api.io.TempDir

class AwaitTest {
  @JvmField @RegisterExtension val fake: FakeAgent = FakeAgent.of("codex")

  @TempDir lateinit var directory: Path

  private val results = CopyOnWriteArrayList<TurnResult>()

  private fun agent(onStart: () -> Unit = {}) =
    fake
      .agent()
      .directory(directory)
      .observer { _, _ ->
        onStart()
        TurnObserver.Observation { results.add(it) }
      }
      .build()

  @Test
  fun aCancelledCoroutineEndsAfterItsTurn(): Unit = runBlocking {
    val working = Gate()
    fake.next().says("Done")
    fake.next().waitsAt(working)
    val agent = agent()
    assertThat(agent.await(Prompt.of("One")).text()).isEqualTo("Done")

    val job = launch { agent.await(Prompt.of("Two")) }
    runInterruptible(Dispatchers.IO) { working.awaitArrival() }
    job.cancelAndJoin()

    assertThat(results.map { it.outcome() }).containsExactly(Outcome.COMPLETED, Outcome.CANCELLED)
    assertThat(results.last().cleanup().isClean).isTrue()
  }

  @Test
  fun aCancelDuringTheStartLeavesNoTurn(): Unit = runBlocking {
    fake.otherwise().hangs()
    lateinit var job: Job
    val agent = agent { job.cancel() }
    job = launch(start = CoroutineStart.LAZY) { agent.await(Prompt.of("Go")) }

    job.join()

    assertThat(results.map { it.outcome() }).containsExactly(Outcome.CANCELLED)
  }
}
