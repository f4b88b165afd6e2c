package dev.agentcli.internal.event;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A turn's result for the host. Cancelling it, or a stage that depends on it, cancels the turn. */
public final class ResultFuture<T> extends CompletableFuture<T> {
  private final EventBuffer events;
  private final Runnable cancelTurn;

  private ResultFuture(EventBuffer events, Runnable cancelTurn) {
    this.events = events;
    this.cancelTurn = cancelTurn;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The outcome is passed on to the returned future.
  public static <T> CompletableFuture<T> of(
      CompletableFuture<T> source, EventBuffer events, Runnable cancelTurn) {
    ResultFuture<T> future = new ResultFuture<>(events, cancelTurn);
    source.whenComplete(
        (result, error) -> {
          if (error == null) {
            future.complete(result);
          } else {
            future.completeExceptionally(error);
          }
        });
    events.futureTaken();
    return future;
  }

  @Override
  public <U> CompletableFuture<U> newIncompleteFuture() {
    return new ResultFuture<>(events, cancelTurn);
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    boolean cancelled = super.cancel(mayInterruptIfRunning);
    cancelTurn.run();
    return cancelled;
  }

  @Override
  public T join() {
    events.awaitingResult(true);
    try {
      return super.join();
    } finally {
      events.awaitingResult(false);
    }
  }

  @Override
  public T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    return interruptibly(() -> super.get(timeout, unit));
  }

  @Override
  public T get() throws InterruptedException, ExecutionException {
    return interruptibly(super::get);
  }

  private <E extends Exception> T interruptibly(Wait<T, E> wait)
      throws InterruptedException, ExecutionException, E {
    events.awaitingResult(true);
    try {
      return wait.get();
    } catch (InterruptedException e) {
      cancelTurn.run();
      throw e;
    } finally {
      events.awaitingResult(false);
    }
  }

  private interface Wait<T, E extends Exception> {
    T get() throws InterruptedException, ExecutionException, E;
  }
}
