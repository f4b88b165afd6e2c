# The fake agent's process on Linux. It does what Relay.java does, by the same messages, and starts
# in a twentieth of a JVM's time. It loads no module, since that would cost more than all the rest.
my ($STDIN, $STDIN_END, $SYNC, $STDOUT, $STDERR, $EXIT, $IGNORE_SIGTERM, $START_DAEMON) = 1 .. 8;
my ($AF_INET, $SOCK_STREAM, $IPPROTO_TCP, $TCP_NODELAY, $PIPE_BUF) = (2, 1, 6, 1, 4096);

open my $address, '<', shift or orphaned();
my ($port, $key) = unpack 'N n/a', join '', <$address>;
close $address;
my $host;

sub orphaned {
  syswrite STDERR, "The fake agent has lost its test, or its output was closed\n";
  exit 70;
}

sub tell_host {
  my $bytes = shift;
  substr $bytes, 0, syswrite($host, $bytes) // orphaned(), '' while length $bytes;
}

sub receive {
  my ($length, $bytes) = (shift, '');
  sysread $host, $bytes, $length - length $bytes, length $bytes or orphaned() while length $bytes < $length;
  $bytes;
}

sub introduce {
  my ($daemon, @arguments) = @_;
  # The statuses are those that a JVM ends with.
  @SIG{qw(HUP INT TERM PIPE)} = (sub { exit 129 }, sub { exit 130 }, sub { exit 143 }, 'IGNORE');
  socket $host, $AF_INET, $SOCK_STREAM, 0 or orphaned();
  connect $host, pack 'S n C4 x8', $AF_INET, $port, 127, 0, 0, 1 or orphaned();
  setsockopt $host, $IPPROTO_TCP, $TCP_NODELAY, 1;
  tell_host(pack('n/a C Q> N/a N/(N/a)', $key, $daemon, $$, $ENV{PWD}, @arguments) . pack('N (N/a)*', scalar keys %ENV, %ENV));
}

introduce(0, @ARGV);
my ($reading, $output, $pending) = (1, undef, '');
while (1) {
  # While an output is full no order is taken, and stdin still goes to the test.
  my ($readable, $writable) = ('', '');
  vec($readable, 0, 1) = $reading;
  length $pending ? vec($writable, fileno $output, 1) : vec($readable, fileno $host, 1) = 1;
  # Perl handles a signal that comes just before a wait only after it, so the wait is short.
  select($readable, $writable, undef, 0.2) > 0 or next;
  if (vec $readable, 0, 1) {
    $reading = sysread(STDIN, my $bytes, 1 << 16) ? 1 : 0;
    tell_host(pack 'C N/a', $reading ? $STDIN : $STDIN_END, $bytes);
  }
  if (length $pending) {
    substr $pending, 0, syswrite($output, $pending, $PIPE_BUF) // orphaned(), '' if vec $writable, fileno $output, 1;
    next;
  }
  vec $readable, fileno $host, 1 or next;
  my ($order, $length) = unpack 'C N', receive(5);
  my $data = receive($length);
  if    ($order == $STDOUT)         { ($output, $pending) = (\*STDOUT, $data) }
  elsif ($order == $STDERR)         { ($output, $pending) = (\*STDERR, $data) }
  elsif ($order == $SYNC)           { tell_host(pack 'C N', $SYNC, 0) }
  elsif ($order == $EXIT)           { exit ord $data }
  elsif ($order == $IGNORE_SIGTERM) { $SIG{TERM} = 'IGNORE' }
  elsif ($order == $START_DAEMON && !(fork // orphaned())) {
    # It keeps both outputs open, as a real CLI's background command does.
    close $host;
    open STDIN, '<', '/dev/null';
    introduce(1);
  }
}
