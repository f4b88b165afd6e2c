# The far end of a link: it starts programs, reads files and forwards ports for one JVM. When its
# input ends or falls silent, it ends every run and removes their files. It loads no module.
#
# A frame is a length and then fields, each with a length: a word, an id, and the word's own. A
# request is answered by "ok" or "error". Pipes and sockets are streams, which carry "data" while
# they have credit, and get more by "ack", so that one which nobody reads holds up no other.
$0 = 'agentcli-supervisor';
my ($WINDOW, $CHUNK) = (256 << 10, 64 << 10);
my ($F_SETFL, $O_NONBLOCK, $O_PATH, $EAGAIN, $EINTR, $AT_FDCWD) = (4, 2048, 0x200000, 11, 4, -100);
my $ANY_CHILD_NOW = 0x40000001;    # __WALL | WNOHANG

sub refuse { print STDERR "agentcli needs Linux on x86-64 or AArch64, with /proc\n"; exit 1 }

# It stays open, so that no pipe gets descriptor 3.
open my $executable, '<', '/proc/self/exe' or refuse;
sysread $executable, my $header, 20;
my ($architecture, $statx, $faccessat, $dup3, @reaper_calls) = @{{
  62  => ['amd64',   332, 269, 292, 157, 112, 302, 14,  289, 59],
  183 => ['aarch64', 291, 48,  24,  167, 157, 261, 135, 74,  221],
}->{unpack 'x18 v', $header} || refuse};
my $perl = readlink '/proc/self/exe';
syscall($reaper_calls[0], 36, 1, 0, 0, 0) == 0 or refuse;    # PR_SET_CHILD_SUBREAPER
syscall $reaper_calls[0], 4, 0, 0, 0, 0;    # PR_SET_DUMPABLE: no run can open the link through /proc

# A reaper has these too, in case this process is killed.
my $removal = q{
  sub remove {
    my $path = shift;
    return if unlink $path;
    chmod 0700, $path;
    opendir my $entries, $path or return;
    remove("$path/$_") for grep !/^\.\.?\z/, readdir $entries;
    rmdir $path;
  }
  sub remove_run {
    my $folder = shift;
    opendir my $entries, $folder;
    for (sort grep /^placeholder-/, readdir $entries) {
      -f "$folder/$_" and open my $file, '<', "$folder/$_" or next;
      rmdir join '', <$file>;
    }
    remove($folder);
  }
};
eval $removal;

my ($in, $out, $silence, $reaper, $closing, $accepted) = ('', "\nagentcli-link-1\n", 60);
my (%streams, %listeners, %runs);
$SIG{$_} = sub { } for qw(PIPE CHLD);
$SIG{$_} = sub { $closing ||= time } for qw(HUP INT TERM);
fcntl $_, $F_SETFL, $O_NONBLOCK for *STDIN, *STDOUT;

sub frame { $out .= pack 'N/a', pack '(N/a)*', @_ }
sub again { $! == $EAGAIN || $! == $EINTR }
sub fail { die ["$!"] }

sub stream {
  my ($id, $handle, $reads, $writes) = @_;
  fcntl $handle, $F_SETFL, $O_NONBLOCK;
  $streams{$id} = {handle => $handle, reads => $reads, writes => $writes, credit => $WINDOW, pending => ''};
}

sub take_from {
  my ($id, $stream) = @_;
  my $count = sysread $stream->{handle}, my $bytes, $CHUNK;
  return 0 if !defined $count && again;
  if ($count) { $stream->{credit} -= $count; frame 'data', $id, $bytes }
  else        { $stream->{reads} = 0; frame 'end', $id }
  $count;
}

sub give_to {
  my ($id, $stream) = @_;
  my $count = syswrite $stream->{handle}, $stream->{pending};
  if ($count) { substr $stream->{pending}, 0, $count, ''; frame 'ack', $id, $count }
  elsif (!again) { @$stream{qw(writes pending)} = (0, ''); frame 'broken', $id }
}

sub real_path {
  # Any other failure must not pass for an absent file.
  sysopen my $handle, shift, $O_PATH or $! == 2 ? fail() : die "$!\n";
  readlink '/proc/self/fd/' . fileno $handle;
}

# A link such as one to /proc/self/cwd/name would show us one file and the CLI another.
sub leads_through_proc {
  my @names = grep length, split m{/}, shift;
  return 0 if !@names || $names[0] eq 'proc';
  my ($reached, $links) = ('', 0);
  while (@names && $links <= 40) {
    my $name = shift @names;
    if ($name eq '..') { $reached =~ s{/[^/]*\z}{}; next }
    next if $name eq '.';
    return 1 if "$reached/$name" eq '/proc';
    my $target = readlink "$reached/$name";
    if (!defined $target) { $reached .= "/$name"; next }
    $links++;
    $reached = '' if $target =~ m{\A/};
    unshift @names, grep length, split m{/}, $target;
  }
  0;
}

sub may { syscall($faccessat, $AT_FDCWD, my $path = $_[0], $_[1], 0) == 0 ? 1 : 0 }
sub loopback { pack 'S n C4 x8', 2, shift, 127, 0, 0, 1 }
sub no_delay { setsockopt $_[0], 6, 1, 1; $_[0] }

sub write_file {
  my ($path, $bytes) = @_;
  sysopen my $file, $path, 01 | 0100 | 01000 | $O_NONBLOCK, 0600 or fail;    # O_WRONLY | O_CREAT | O_TRUNC
  print $file $bytes and close $file or fail;
  return;
}

sub start {
  my ($id, $folder, %files) = @_;
  mkdir $folder, 0700 or fail;
  mkdir "$folder/.cwd" or fail;
  for my $name (keys %files) {
    mkdir "$folder/$`" while $name =~ m{/}g;
    write_file("$folder/$name", $files{$name});
  }
  socketpair my $control, my $its_control, 1, 1, 0 or fail;
  pipe my $its_stdin, my $stdin or fail;
  pipe my $stdout, my $its_stdout or fail;
  pipe my $stderr, my $its_stderr or fail;
  my $pid = fork // fail;
  if (!$pid) {
    my $number = 0;
    syscall $dup3, fileno $_, $number++, 0 for $its_stdin, $its_stdout, $its_stderr, $its_control;
    $SIG{$_} = 'DEFAULT' for keys %SIG;
    %ENV = ();
    # The files stay until the JVM has done with them, which the end of the socket tells.
    exec $perl, '-f', '-e',
      "$removal my \$folder = shift; $reaper 1 while sysread \$jvm, my \$order, 1; remove_run(\$folder)",
      $folder, @reaper_calls;
    kill 'KILL', $$;
  }
  stream $id, $control, 1, 1;
  stream $id + 1, $stdin, 0, 1;
  stream $id + 2, $stdout, 1, 0;
  stream $id + 3, $stderr, 1, 0;
  $runs{$id} = {pid => $pid, folder => $folder};
  $pid;
}

my %requests = (
  hello => sub {
    ($silence, $reaper) = @_;
    my $temporary = eval { real_path($ENV{TMPDIR} || '/tmp') } // '/tmp';
    $architecture, $temporary, $ENV{HOME} || (getpwuid $>)[7] || '/', %ENV;
  },
  entry => sub {
    return '/proc', 0020000, (0) x 6 if leads_through_proc($_[0]);    # S_IFCHR
    my @status = stat $_[0] or fail;
    my ($path, $more) = (real_path($_[0]), "\0" x 256);
    my $nanos = syscall($statx, $AT_FDCWD, $path, 0, 0x40, $more) ? 0 : unpack 'x120 L', $more;
    $path, @status[2, 7, 9], $nanos, $status[1], may($path, 1), may($path, 2);
  },
  kind => sub { (lstat $_[0])[2] // fail },
  list => sub {
    my $path = shift;
    opendir my $entries, $path or fail;
    map { my @status = lstat "$path/$_"; @status || $! != 2 ? ($_, $status[2] // 0, @status && -s _ && -r _ ? 1 : 0) : () }
      grep !/^\.\.?\z/, readdir $entries;
  },
  read => sub {
    my ($path, $offset, $length) = @_;
    sysopen my $file, $path, $O_NONBLOCK or fail;
    sysseek $file, $offset, 0 or fail;
    defined read($file, my $bytes, $length) or fail;
    $bytes;
  },
  readlink => sub { readlink $_[0] // fail },
  write    => \&write_file,
  mkdir    => sub { mkdir $_[0] or fail; () },
  symlink  => sub { symlink $_[1], $_[0] or fail; () },
  move     => sub { rename $_[0], $_[1] or fail; () },
  delete   => sub { unlink $_[0] or rmdir $_[0] or $! == 2 or fail; () },
  start    => sub { eval { start(@_) } or do { my $error = $@; remove($_[1]); die $error } },
  listen   => sub {
    socket my $listener, 2, 1, 0 or fail;
    bind $listener, loopback(0) and listen $listener, 128 or fail;
    fcntl $listener, $F_SETFL, $O_NONBLOCK;
    unpack 'x2 n', getsockname($listeners{$_[0]} = $listener);
  },
);

sub obey {
  my ($word, $id, @fields) = @_;
  my $stream = $streams{$id};
  if ($requests{$word}) {
    my @answer = eval { $requests{$word}->(@fields) };
    die $@ if $@ && !ref $@;
    $@ ? frame('error', $id, $@->[0]) : frame('ok', $id, @answer);
  }
  elsif ($word eq 'ping')  { frame 'pong', 0 }
  elsif ($word eq 'close') { delete $streams{$id}; delete $listeners{$id} }
  elsif (!$stream)         { }
  elsif ($word eq 'ack')   { $stream->{credit} += $fields[0] }
  elsif ($word eq 'end')   { $stream->{ending} = 1 }
  elsif ($stream->{writes}) { $stream->{pending} .= $fields[0] }
  # A run may have stopped its reaper.
  kill 'CONT', $runs{$id}{pid} if $runs{$id} && !defined $runs{$id}{status};
}

sub children {
  if (open my $list, '<', "/proc/$$/task/$$/children") { return split ' ', <$list> }
  opendir my $proc, '/proc';
  grep { my $stat; /^\d+$/ && open($stat, '<', "/proc/$_/stat") && join('', <$stat>) =~ /.*\) \S (\d+)/s && $1 == $$ } readdir $proc;
}

# A reaper that exits well had no child left. The run of one that was killed comes to this process.
sub collect {
  while ((my $pid = waitpid -1, $ANY_CHILD_NOW) > 0) {
    $_->{status} = $? for grep $_->{pid} == $pid, values %runs;
  }
  my @orphans;
  if (grep $_->{status}, values %runs) {
    my %reapers = map { $_->{pid} => 1 } grep !defined $_->{status}, values %runs;
    @orphans = grep !$reapers{$_}, children;
    kill 'KILL', map { (-$_, $_) } @orphans;
  }
  for my $id (grep defined $runs{$_}{status} && !($runs{$_}{status} && @orphans), keys %runs) {
    remove_run((delete $runs{$id})->{folder});
    for my $own ($id .. $id + 3) {
      my $stream = delete $streams{$own} or next;
      for (1 .. 32) { $stream->{reads} && take_from($own, $stream) or last }
      frame 'end', $own if $stream->{reads};
    }
    frame 'gone', $id;
  }
}

sub bits { my $bits = ''; vec($bits, fileno $_, 1) = 1 for @_; $bits }

my ($heard, $asked) = (time);
while (!$closing || %runs && time < $closing + 12) {
  my $ending = grep !$streams{$_} || !$streams{$_}{writes} || !$streams{$_}{reads}, keys %runs;
  my $readable = bits $closing ? () : (*STDIN, values %listeners),
    map $_->{handle}, grep $_->{reads} && $_->{credit} > 0, values %streams;
  my $writable = bits length $out ? *STDOUT : (), map $_->{handle}, grep length $_->{pending}, values %streams;
  $readable = $writable = '' if select($readable, $writable, undef, $ending || $closing ? 0.02 : 1) <= 0;

  if (vec $readable, 0, 1) {
    my $count = sysread STDIN, $in, 1 << 20, length $in;
    $closing ||= time if !$count && (defined $count || !again);
    while (length $in >= 4 && length $in >= 4 + (my $length = unpack 'N', $in)) {
      obey unpack '(N/a)*', substr substr($in, 0, 4 + $length, ''), 4;
    }
    $heard = time;
  }
  $closing ||= time if time > $heard + $silence;

  for my $id (keys %listeners) {
    vec $readable, fileno $listeners{$id}, 1 and accept my $socket, $listeners{$id} or next;
    stream --$accepted, no_delay($socket), 1, 1;
    frame 'accepted', $id, $accepted;
  }
  for my $id (keys %streams) {
    my $stream = $streams{$id};
    take_from $id, $stream if $stream->{reads} && vec $readable, fileno $stream->{handle}, 1;
    give_to $id, $stream if length $stream->{pending};
    if ($stream->{ending} && $stream->{writes} && !length $stream->{pending}) {
      shutdown $stream->{handle}, 1;
      $stream->{writes} = 0;
    }
    delete $streams{$id} if !$stream->{reads} && !$stream->{writes};
  }
  collect;

  if ($closing) {
    # Each program is asked to stop, and has a second or two to save its session.
    obey(time > $closing + 1 ? ('end', $_) : ('data', $_, $asked ? '' : 't')) for keys %runs;
    ($asked, $out) = (1, '');
  }
  elsif (length $out) {
    my $count = syswrite STDOUT, $out;
    if ($count) { substr $out, 0, $count, '' } elsif (!again) { $closing = time }
  }
}
