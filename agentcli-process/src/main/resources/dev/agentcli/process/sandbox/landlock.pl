# Confines itself with Landlock and seccomp, and then becomes the command. Any failure runs nothing.
# Arguments: the file of rules, the numbers of prctl and capset, the filter in hex, the command.
# A rule is l (list), r (read) or w (write), a path, and a NUL.
my ($rules, $prctl, $capset, $hex, @command) = @ARGV;
my ($CREATE, $ADD, $RESTRICT) = (444, 445, 446);
my ($O_PATH, $O_CLOEXEC) = (0x200000, 0x80000);

my $abi = syscall($CREATE, 0, 0, 1);
die "this kernel has no Landlock: $!\n" if $abi < 1;
my $handled = $abi >= 5 ? 0xffff : $abi >= 3 ? 0x7fff : $abi == 2 ? 0x3fff : 0x1fff;
# From version 6, signals and abstract sockets can be kept inside.
my $attributes = $abi >= 6 ? pack('QQQ', $handled, 0, 3) : pack('Q', $handled);
my $ruleset = syscall($CREATE, $attributes, length $attributes, 0);
die "cannot make a ruleset: $!\n" if $ruleset < 0;

my ($EXECUTE, $READ_FILE, $READ_DIR, $MAKE_DEVICES, $ON_FILES) = (1, 4, 8, 0x840, 0xc007);
my %rights = (l => $READ_DIR, r => $EXECUTE | $READ_FILE | $READ_DIR, w => $handled & ~$MAKE_DEVICES);
open my $list, '<', $rules or die "cannot read the rules: $!\n";
$/ = "\0";
while (my $rule = <$list>) {
  chomp $rule;
  my ($kind, $path) = (substr($rule, 0, 1), substr($rule, 1));
  sysopen my $entry, $path, $O_PATH | $O_CLOEXEC or next;
  my $beneath = pack 'Ql', $rights{$kind} & (-d $entry ? $handled : $ON_FILES), fileno $entry;
  syscall($ADD, $ruleset, 1, $beneath, 0) == 0 or die "cannot allow $path: $!\n";
}
close $list;

my ($NO_NEW_PRIVS, $SET_SECCOMP) = (38, 22);
syscall(0 + $prctl, $NO_NEW_PRIVS, 1, 0, 0, 0) == 0 or die "cannot give up privileges: $!\n";
my ($header, $none) = (pack('Ll', 0x20080522, 0), "\0" x 24);
syscall(0 + $capset, $header, $none) == 0 or die "cannot drop capabilities: $!\n";
syscall($RESTRICT, $ruleset, 0) == 0 or die "cannot apply the ruleset: $!\n";
my $filter = pack 'H*', $hex;
my $program = pack 'Sx6P', length($filter) / 8, $filter;
syscall(0 + $prctl, $SET_SECCOMP, 2, $program, 0, 0) == 0 or die "cannot apply the filter: $!\n";
exec { $command[0] } @command or die "cannot run $command[0]: $!\n";
