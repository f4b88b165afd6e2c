package dev.agentcli.process.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.AgentException;
import dev.agentcli.process.os.Background;
import dev.agentcli.process.posix.SystemTools;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One client's connection to one supervisor, which carries requests and streams side by side. */
final class Link {
  private static final byte[] GREETING = "\nagentcli-link-1\n".getBytes(UTF_8);
  private static final byte[] END = new byte[0];
  private static final int MOST_UNSENT = 200_000;
  private static final Duration TICK = Duration.ofSeconds(1);
  private static final Duration TIME_TO_OPEN = Duration.ofSeconds(60);
  private static final Duration TIME_TO_CLOSE = Duration.ofSeconds(20);

  /** The far side is given this long to clean up before the silence counts here. */
  private static final Duration HEAD_START = Duration.ofSeconds(4);

  /** Completes with the reason once nothing more can be sent or received. */
  final CompletableFuture<String> ended = new CompletableFuture<>();

  private final Route route;
  private final Route.Connection connection;
  private final Duration silence;
  private final BlockingQueue<byte[]> outgoing = new LinkedBlockingQueue<>();
  private final AtomicLong ids = new AtomicLong();
  private final Map<Long, CompletableFuture<Frame>> answers = new ConcurrentHashMap<>();
  private final Map<Long, Channel> channels = new ConcurrentHashMap<>();
  private final Map<Long, Consumer<Frame>> watchers = new ConcurrentHashMap<>();
  private final AtomicLong roundTrips = new AtomicLong();
  private volatile long heard = System.nanoTime();
  private volatile @Nullable FarSystem system;
  private int users = 1;
  private long idleSince;
  private boolean ending;

  private Link(Route route, Route.Connection connection, Duration silence) {
    this.route = route;
    this.connection = connection;
    this.silence = silence;
  }

  /**
   * Connects, and counts the caller as a user.
   *
   * @throws AgentException with the cause and the cure
   */
  static Link open(Route route, Route.Mounts mounts, Duration silence) {
    byte[] supervisor = SystemTools.script("supervisor.pl").getBytes(UTF_8);
    // No shell treats any of this specially between single quotes, and it holds nothing of a turn.
    String bootstrap =
        "sysread(STDIN,$s,%d-length($s),length($s))||exit(1) while length($s)<%<d;eval $s;die $@ if $@"
            .formatted(supervisor.length);
    Link link = null;
    try {
      Background.acquire();
      try {
        link = new Link(route, route.connect(bootstrap, mounts), silence);
      } finally {
        if (link == null) {
          Background.release();
        }
      }
      link.outgoing.add(supervisor);
      link.greet();
      return link;
    } catch (IOException | OutOfMemoryError e) {
      if (link != null) {
        link.lose(e.toString());
      }
      throw new AgentException("Cannot reach " + route.name() + ": " + e.getMessage(), e);
    }
  }

  private void greet() {
    Background.thread("link-out", this::write).start();
    Background.thread("link-in", this::read).start();
    Pending hello = ask("hello", List.of(silence.toSeconds(), SystemTools.script("reaper.pl")));
    tick();
    try {
      system = FarSystem.of(hello.get());
    } catch (RuntimeException lostOrBroken) {
      lose("it sent a broken greeting");
      String said = connection.client().stderr();
      boolean unused = connection.remove();
      throw new AgentException(
          "Cannot reach %s. %s%s"
              .formatted(route.name(), route.cure(said), said.isEmpty() ? ended.join() : said));
    }
  }

  FarSystem system() {
    return Optional.ofNullable(system).orElseThrow();
  }

  boolean makesMachine() {
    return route.makesMachines();
  }

  Route.Connection connection() {
    return connection;
  }

  /** Keeps the link open until {@link #release}, unless it is ending. */
  synchronized boolean acquire() {
    users += ending ? 0 : 1;
    return !ending;
  }

  synchronized void release() {
    users--;
    idleSince = System.nanoTime();
  }

  synchronized boolean isIdle() {
    return users == 0;
  }

  long nextId(int count) {
    return ids.getAndAdd(count) + 1;
  }

  void send(String word, long id, List<?> fields) {
    if (!ended.isDone()) {
      outgoing.add(Frame.encode(word, id, fields));
    }
  }

  /** Sends a request at once. Many can be on their way together. */
  Pending ask(String word, List<?> fields) {
    long id = nextId(1);
    Pending pending = new Pending();
    answers.put(id, pending.answer);
    send(word, id, fields);
    if (ended.isDone()) {
      pending.answer.cancel(false);
    }
    return pending;
  }

  /** An answer that is on its way. */
  final class Pending {
    private final CompletableFuture<Frame> answer = new CompletableFuture<>();
    private final long sentIn = roundTrips.get();

    /** The wait ends with the link, which silence ends. */
    Frame get() {
      roundTrips.compareAndSet(sentIn, sentIn + 1);
      if (answer.handle((frame, lost) -> lost != null).join()) {
        throw new AgentException(ended.join());
      }
      return answer.join();
    }
  }

  /** How many waits there were for a request that was sent after the wait before. */
  long roundTrips() {
    return roundTrips.get();
  }

  Channel channel(long id) {
    Channel channel = new Channel(this, id);
    channels.put(id, channel);
    if (ended.isDone()) {
      channel.fail(ended.join());
    }
    return channel;
  }

  /** For what happens to a run or a listener, and the link's end. The watcher must not block. */
  void watch(long id, Consumer<Frame> watcher) {
    watchers.put(id, watcher);
    if (ended.isDone()) {
      watcher.accept(loss());
    }
  }

  private Frame loss() {
    return new Frame("lost", 0, List.of(ended.join().getBytes(UTF_8)));
  }

  /** Closes a stream or a listener on both sides. */
  void forget(long id) {
    channels.remove(id);
    watchers.remove(id);
    send("close", id, List.of());
  }

  private void write() {
    try (OutputStream out = new BufferedOutputStream(connection.client().stdin(), 1 << 16)) {
      for (byte[] next = outgoing.take(); next != END; next = outgoing.take()) {
        out.write(next);
        if (outgoing.isEmpty()) {
          out.flush();
        }
      }
    } catch (IOException | InterruptedException clientGone) {
      // The reader meets the end of the client's output, or the silence is noticed.
    }
  }

  private void read() {
    try (DataInputStream in =
        new DataInputStream(new BufferedInputStream(connection.client().stdout(), 1 << 16))) {
      try {
        skipToGreeting(in);
        while (true) {
          Frame frame = Frame.read(in);
          heard = System.nanoTime();
          dispatch(frame);
        }
      } catch (EOFException e) {
        lose(connection.client().stderr());
      }
    } catch (Throwable e) {
      lose(String.valueOf(e.getMessage()));
    }
  }

  /** A login script may have printed something first. */
  private static void skipToGreeting(InputStream in) throws IOException {
    for (int matched = 0; matched < GREETING.length; ) {
      int next = in.read();
      if (next < 0) {
        throw new EOFException();
      }
      matched = next == GREETING[matched] ? matched + 1 : next == GREETING[0] ? 1 : 0;
    }
  }

  private void dispatch(Frame frame) throws IOException {
    switch (frame.word()) {
      case "ok", "error" ->
          Optional.ofNullable(answers.remove(frame.id())).ifPresent(each -> each.complete(frame));
      case "gone", "accepted" -> {
        if (frame.word().equals("accepted")) {
          checkAccepted(frame.number(0));
        }
        watchers.getOrDefault(frame.id(), this::unwanted).accept(frame);
      }
      default -> {
        Channel channel = channels.get(frame.id());
        if (channel != null) {
          channel.receive(frame);
        }
      }
    }
  }

  /** A stream whose id was taken over would never end, and each refusal is a message to queue. */
  private void checkAccepted(long stream) throws IOException {
    if (stream >= 0 || channels.containsKey(stream)) {
      throw new IOException("it sent a broken message");
    } else if (outgoing.size() > MOST_UNSENT) {
      throw new IOException("it opens connections and reads nothing");
    }
  }

  private void unwanted(Frame frame) {
    if (frame.word().equals("accepted")) {
      forget(frame.number(0));
    }
  }

  private void tick() {
    Duration limit = system == null ? TIME_TO_OPEN : silence.plus(HEAD_START);
    if (System.nanoTime() - heard > limit.toNanos()) {
      lose("nothing came for " + limit.toSeconds() + " s");
    } else if (retires()) {
      close();
    } else if (!ended.isDone()) {
      send("ping", 0, List.of());
      Future<?> unused = Background.after(TICK, this::tick);
    }
  }

  private synchronized boolean retires() {
    ending |= users == 0 && System.nanoTime() - idleSince > route.linger().toNanos();
    return ending;
  }

  /** Ends the client's input, at which the far side cleans up and exits. It does not wait. */
  void close() {
    end("The link to " + route.name() + " was closed", TIME_TO_CLOSE);
  }

  private void lose(String cause) {
    end(
        "The link to " + route.name() + " was lost" + (cause.isEmpty() ? "" : ": " + cause),
        Duration.ofSeconds(1));
  }

  private void end(String reason, Duration timeToExit) {
    synchronized (this) {
      ending = true;
    }
    if (ended.complete(reason)) {
      outgoing.clear();
      outgoing.add(END);
      connection.client().endWithin(timeToExit);
      answers.values().forEach(answer -> answer.cancel(false));
      channels.values().forEach(channel -> channel.fail(reason));
      watchers.values().forEach(watcher -> watcher.accept(loss()));
      Background.release();
    }
  }
}
