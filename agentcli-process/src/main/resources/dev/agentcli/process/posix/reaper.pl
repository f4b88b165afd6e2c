# The parent of one run on Linux. As a subreaper it inherits every orphan of the run, so when it has
# no child, the run has no process. It signals only its own children, whose ids cannot be reused
# before it collects them. It loads no module, since that would cost more than the rest of a launch.
#
# Descriptor 3 is a socket to the JVM, which sends the command and then "t" (ask the program to
# stop) or "k" (kill everything). The end of that stream means "k" too: the JVM has died.
# The answers are lines: "pid N", "failed ERRNO TEXT" or "running", "exit STATUS" and "empty".
my ($prctl, $setsid, $prlimit, $sigprocmask, $signalfd, $execve) = map { 0 + $_ } splice @ARGV, 0, 6;
my @mark = @ARGV;
my ($PR_SET_PDEATHSIG, $PR_SET_CHILD_SUBREAPER, $RLIMIT_LOCKS) = (1, 36, 10);
my ($SIGCONT, $SIG_SETMASK, $O_CLOEXEC) = (18, 2, 0x80000);
my $ANY_CHILD_NOW = 0x40000001;    # __WALL | WNOHANG
my ($all, $none, $sigchld) = map { pack 'Q', $_ } ~0, 0, 1 << 16;

open my $jvm, '+<&=', 3 or exit 1;

sub receive {
  my ($length, $bytes) = (shift, '');
  sysread $jvm, $bytes, $length - length $bytes, length $bytes or exit 1 while length $bytes < $length;
  $bytes;
}

sub children {
  return if readlink('/proc/self') ne $$;    # the /proc of another namespace names other processes
  if (open my $list, '<', "/proc/$$/task/$$/children") { return split ' ', <$list> }
  opendir my $proc, '/proc';
  grep { my $stat; /^\d+$/ && open($stat, '<', "/proc/$_/stat") && join('', <$stat>) =~ /.*\) \S (\d+)/s && $1 == $$ } readdir $proc;
}

my ($directory, $count, @environment) = unpack '(Z*)*', receive(unpack 'N', receive(4));
my @arguments = splice @environment, 0, $count;

syscall($prctl, $PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0 or exit 1;
syscall $prctl, $PR_SET_PDEATHSIG, $SIGCONT, 0, 0, 0;    # in case it is stopped when the JVM dies
syscall($sigprocmask, $SIG_SETMASK, $all, 0, 8) == 0 or exit 1;
open my $deaths, '<&=', syscall($signalfd, -1, $sigchld, 8, $O_CLOEXEC) or exit 1;
pipe my $executed, my $executing or exit 1;

my $program = fork // exit 1;
if (!$program) {
  syswrite $jvm, "pid $$\n";
  syscall $setsid;
  syscall $prlimit, 0, $RLIMIT_LOCKS, my $limit = pack('QQ', @mark), 0 if @mark;
  $SIG{FPE} = 'DEFAULT';    # Perl ignores it
  syscall $sigprocmask, $SIG_SETMASK, $none, 0, 8;
  # Perl's own exec would hand a file of unknown format to a shell.
  my ($argv, $envp) = (pack('p*', @arguments, undef), pack('p*', @environment, undef));
  chdir $directory and syscall $execve, $arguments[0], $argv, $envp;
  syswrite $jvm, 'failed ' . (0 + $!) . " $!\n";
  exit 127;
}
close $_ for STDIN, STDOUT, STDERR, $executing;
$0 = 'agentcli-holder';
sysread $executed, my $nothing, 1;
syswrite $jvm, "running\n";

my ($watched, $killing) = ('', 0);
vec($watched, fileno $_, 1) = 1 for $jvm, $deaths;
while (1) {
  # An orphan arrives without a signal, so while killing there is also a timeout.
  select(my $ready = $watched, undef, undef, $killing ? 0.1 : undef) >= 0 or next;
  sysread $deaths, my $signal, 128 if vec $ready, fileno $deaths, 1;
  if (vec $ready, fileno $jvm, 1) {
    my $order = '';
    sysread $jvm, $order, 1 or vec($watched, fileno $jvm, 1) = 0;
    if ($order ne 't') { $killing = 1 }
    elsif ($program)   { kill 'TERM', $program }
  }
  my $child;
  while (($child = waitpid -1, $ANY_CHILD_NOW) > 0) {
    next if $child != $program;
    syswrite $jvm, "exit $?\n";
    $program = 0;
  }
  last if $child < 0;
  kill 'KILL', ($program ? (-$program, $program) : ()), children() if $killing;
}
syswrite $jvm, "empty\n";
