package dev.agentcli.internal.event;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A turn's result for the host. Cancelling it, or a stage that depends on it, cancels the turn. */
final class ResultFuture<T> extends CompletableFuture<T> {
  private final Runnable cancelTurn;

  private ResultFuture(Runnable cancelTurn) {
    this.cancelTurn = cancelTurn;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The outcome is passed on to the returned future.
  static <T> CompletableFuture<T> of(CompletableFuture<T> source, Runnable cancelTurn) {
    ResultFuture<T> future = new ResultFuture<>(cancelTurn);
    source.whenComplete(
        (result, error) -> {
          if (error == null) {
            future.complete(result);
          } else {
            future.completeExceptionally(error);
          }
        });
    return future;
  }

  @Override
  public <U> CompletableFuture<U> newIncompleteFuture() {
    return new ResultFuture<>(cancelTurn);
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    boolean cancelled = super.cancel(mayInterruptIfRunning);
    cancelTurn.run();
    return cancelled;
  }

  @Override
  public T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    try {
      return super.get(timeout, unit);
    } catch (InterruptedException e) {
      cancelTurn.run();
      throw e;
    }
  }

  @Override
  public T get() throws InterruptedException, ExecutionException {
    try {
      return super.get();
    } catch (InterruptedException e) {
      cancelTurn.run();
      throw e;
    }
  }
}
