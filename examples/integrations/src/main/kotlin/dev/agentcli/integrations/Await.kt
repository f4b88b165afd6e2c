package dev.agentcli.integrations

import dev.agentcli.Prompt
import dev.agentcli.Turn
import dev.agentcli.TurnResult
import dev.agentcli.TurnRunner
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.future.await
import kotlinx.coroutines.runInterruptible
import kotlinx.coroutines.withContext

/**
 * Runs a turn of an agent or a conversation, and holds no thread while it waits. Cancelling the
 * coroutine cancels the turn, and the coroutine ends only after the turn's clean-up.
 */
suspend fun TurnRunner.await(prompt: Prompt): TurnResult {
  // Set inside the block, since a cancel discards what the block returns.
  var turn: Turn? = null
  try {
    return runInterruptible(Dispatchers.IO) { start(prompt).also { turn = it } }.future().await()
  } finally {
    withContext(NonCancellable) { withContext(Dispatchers.IO) { turn?.close() } }
  }
}
