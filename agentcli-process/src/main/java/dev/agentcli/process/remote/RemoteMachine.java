package dev.agentcli.process.remote;

import dev.agentcli.process.os.Disk;
import dev.agentcli.process.remote.ReadAhead.Question;
import dev.agentcli.spi.Machine;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * The far side of a link. A lost link is never taken for an absent file, whose rules would be lost:
 * it throws {@link dev.agentcli.AgentException}.
 */
final class RemoteMachine implements Machine, Disk {
  private static final int FIRST_READ = 16 << 10;
  private static final int LARGEST_READ = 1 << 20;
  private static final int LISTED_TOGETHER = 256;

  // The fields of an answer to "entry".
  private static final int MODE = 1;
  private static final int SIZE = 2;
  private static final int SECONDS = 3;
  private static final int NANOS = 4;
  private static final int INODE = 5;
  private static final int EXECUTABLE = 6;
  private static final int WRITABLE = 7;

  private final Destination destination;
  private final Links links;
  private volatile Map<Path, Path> mountedAt = Map.of();
  private volatile Path directory = Path.of("/");
  private final Map<Thread, ReadAhead> ahead = new ConcurrentHashMap<>();

  RemoteMachine(Destination destination, Links links) {
    this.destination = destination;
    this.links = links;
  }

  /** The map gives the real path of each directory that is mounted by another name. */
  void workIn(Path directory, Map<Path, Path> mountedAt) {
    this.directory = directory;
    this.mountedAt = mountedAt;
  }

  <T> T reading(String kind, Supplier<T> work) {
    Path here = directory;
    ReadAhead.Memory last = destination.memories.get(kind);
    ReadAhead own = new ReadAhead(last == null ? List.of() : last.in(here));
    ReadAhead outer = ahead.put(Thread.currentThread(), own);
    try {
      return work.get();
    } finally {
      if (outer == null) {
        ahead.remove(Thread.currentThread());
      } else {
        // It was not told of changes meanwhile.
        outer.invalidate();
        ahead.put(Thread.currentThread(), outer);
      }
      destination.memories.put(kind, own.memory(here));
    }
  }

  /** A program or a request may have changed the files. */
  void changed() {
    ahead.values().forEach(ReadAhead::invalidate);
  }

  private List<Frame> ask(List<Question> questions) {
    ReadAhead known = ahead.get(Thread.currentThread());
    return links.with(
        link ->
            questions.stream()
                .map(each -> known != null ? known.ask(link, each) : each.ask(link))
                .toList()
                .stream()
                .map(Link.Pending::get)
                .toList());
  }

  private Frame ask(String word, Path path) {
    return ask(List.of(new Question(word, path))).get(0);
  }

  private Optional<Frame> status(Path path) {
    return Optional.of(ask("entry", mountedAt.getOrDefault(path, path)))
        .filter(answer -> !answer.isError());
  }

  private void change(String word, Object... fields) throws IOException {
    changed();
    links.with(link -> link.ask(word, Arrays.asList(fields)).get()).orThrow(fields[0]);
  }

  private static Kind kind(long mode) {
    return switch ((int) (mode >> 12)) {
      case 0 -> Kind.UNREADABLE;
      case 4 -> Kind.DIRECTORY;
      case 8 -> Kind.FILE;
      case 10 -> Kind.LINK;
      default -> Kind.OTHER;
    };
  }

  @Override
  public String id() {
    return destination.route.machineId();
  }

  @Override
  public OperatingSystem system() {
    return OperatingSystem.LINUX;
  }

  @Override
  public Path home() {
    return links.with(Link::system).home();
  }

  @Override
  public Map<String, String> environment() {
    Map<String, String> all = new HashMap<>(links.with(Link::system).environment());
    all.putAll(destination.passed);
    return Map.copyOf(all);
  }

  @Override
  public Optional<Entry> entry(Path path) {
    return status(path)
        .map(
            file -> {
              Instant modified = Instant.ofEpochSecond(file.number(SECONDS), file.number(NANOS));
              // Each new container may have a copy of its own of the image's files.
              String inode = destination.route.makesMachines() ? "" : file.text(INODE);
              return new Entry(
                  file.path(0),
                  kind(file.number(MODE)),
                  file.number(SIZE),
                  modified,
                  modified + " " + inode);
            });
  }

  @Override
  public InputStream open(Path file, long offset) throws IOException {
    return new FarFile(file, offset);
  }

  /** Reads in growing pieces, so that a small file takes one request and a large one few. */
  private final class FarFile extends InputStream {
    private final Path file;
    private long offset;
    private long wanted = FIRST_READ;
    private InputStream piece = InputStream.nullInputStream();

    FarFile(Path file, long offset) throws IOException {
      this.file = file;
      this.offset = offset;
      fetch();
    }

    private void fetch() throws IOException {
      Question question = new Question("read", file, List.of(offset, wanted));
      byte[] bytes = ask(List.of(question)).get(0).orThrow(file).data(0);
      piece = new ByteArrayInputStream(bytes);
      offset += bytes.length;
      wanted = bytes.length < wanted ? 0 : Math.min(8 * wanted, LARGEST_READ);
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] bytes, int from, int length) throws IOException {
      if (piece.available() == 0 && wanted > 0 && length > 0) {
        fetch();
      }
      return length == 0 ? 0 : piece.read(bytes, from, length);
    }
  }

  /** One entry of a listing. It has content if it is not empty and this user may read it. */
  private record Listed(Path path, long mode, boolean hasContent) {}

  private static List<Listed> listed(Path folder, Frame listing) {
    List<Listed> entries = new ArrayList<>();
    for (int i = 0; i < listing.fields().size(); i += 3) {
      entries.add(
          new Listed(
              folder.resolve(listing.path(i)), listing.number(i + 1), listing.number(i + 2) != 0));
    }
    return entries;
  }

  @Override
  public List<Path> list(Path folder) throws IOException {
    return listed(folder, ask("list", folder).orThrow(folder)).stream().map(Listed::path).toList();
  }

  @Override
  public void walk(Path folder, BiPredicate<Path, Kind> visitor) {
    walk(folder, entry -> visitor.test(entry.path, kind(entry.mode)));
  }

  /** Level by level, so that the round trips follow the depth and not the number of folders. */
  private void walk(Path top, Predicate<Listed> visitor) {
    Frame first = ask("kind", top);
    List<Path> folders = new ArrayList<>();
    if (!first.isError()) {
      visit(new Listed(top, first.number(0), true), visitor, folders);
    }
    for (int done = 0; done < folders.size(); ) {
      List<Path> batch =
          List.copyOf(folders.subList(done, Math.min(folders.size(), done + LISTED_TOGETHER)));
      List<Frame> listings = ask(batch.stream().map(each -> new Question("list", each)).toList());
      for (int i = 0; i < batch.size(); i++) {
        if (!listings.get(i).isError()) {
          listed(batch.get(i), listings.get(i)).forEach(entry -> visit(entry, visitor, folders));
        } else if (exists(batch.get(i))) {
          boolean unused = visitor.test(new Listed(batch.get(i), 0, false));
        }
      }
      done += batch.size();
    }
  }

  private static void visit(Listed entry, Predicate<Listed> visitor, List<Path> folders) {
    if (visitor.test(entry) && kind(entry.mode) == Kind.DIRECTORY) {
      folders.add(entry.path);
    }
  }

  @Override
  public void delete(Path path) throws IOException {
    change("delete", path);
  }

  @Override
  public Forward expose(int port) throws IOException {
    Link link = links.acquire();
    try {
      return Tunnel.open(link, links.takeListener(link), port);
    } catch (IOException | RuntimeException e) {
      link.release();
      throw e;
    }
  }

  @Override
  public Machine machine() {
    return this;
  }

  @Override
  public String architecture() {
    return links.with(Link::system).architecture();
  }

  @Override
  public Path temporary() {
    return links.with(Link::system).temporary();
  }

  @Override
  public List<Path> privateSystemFiles() {
    List<Path> known = destination.privateSystemFiles;
    if (known == null) {
      List<Path> found = new ArrayList<>();
      walk(
          Path.of("/etc"),
          entry -> !((entry.mode & 4) == 0 && entry.hasContent && found.add(entry.path)));
      known = List.copyOf(found);
      destination.privateSystemFiles = known;
    }
    return known;
  }

  @Override
  public Optional<Kind> kind(Path path) {
    return Optional.of(ask("kind", path))
        .filter(answer -> !answer.isError())
        .map(answer -> kind(answer.number(0)));
  }

  @Override
  public boolean exists(Path path) {
    return status(path).isPresent();
  }

  @Override
  public boolean isDirectory(Path path) {
    return entry(path).filter(found -> found.kind() == Kind.DIRECTORY).isPresent();
  }

  @Override
  public boolean isFile(Path path) {
    return entry(path).filter(found -> found.kind() == Kind.FILE).isPresent();
  }

  @Override
  public boolean isExecutable(Path path) {
    return status(path).filter(file -> file.number(EXECUTABLE) != 0).isPresent();
  }

  @Override
  public boolean isWritable(Path path) {
    return status(path).filter(file -> file.number(WRITABLE) != 0).isPresent();
  }

  @Override
  public boolean isWritableByOthers(Path path) throws IOException {
    return (ask("entry", path).orThrow(path).number(MODE) & 0b000_010_010) != 0;
  }

  @Override
  public List<Path> real(List<Path> paths) {
    return ask(paths.stream().map(path -> new Question("entry", path)).toList()).stream()
        .filter(answer -> !answer.isError())
        .map(answer -> answer.path(0))
        .toList();
  }

  @Override
  public Path readLink(Path link) throws IOException {
    return ask("readlink", link).orThrow(link).path(0);
  }

  @Override
  public void createDirectory(Path path) throws IOException {
    change("mkdir", path);
  }

  @Override
  public void createLink(Path link, Path target) throws IOException {
    change("symlink", link, target);
  }

  @Override
  public void move(Path from, Path to) throws IOException {
    change("move", from, to);
  }

  @Override
  public void write(Path file, String text) throws IOException {
    change("write", file, text);
  }
}
