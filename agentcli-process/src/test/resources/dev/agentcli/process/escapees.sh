# Usage: sh escapees.sh NAME FOLDER
# Leaves a process behind in the named way, and then waits for the end of its input.
# That process creates FOLDER/ready once it has made its escape.
name=$1 folder=$2
stay='open my $ready, ">", "$ARGV[0]/ready" or die; sleep 120'
no_descriptors='use POSIX (); POSIX::close($_) for 0 .. 1023;'
daemon() { (cd / && setsid "$@" &); }

case $name in
  plain) perl -e "$stay" "$folder" & ;;
  own-group) perl -e "setpgrp; $stay" "$folder" & ;;
  own-session) setsid perl -e "$stay" "$folder" & ;;
  orphan) (perl -e "$stay" "$folder" &) ;;
  orphan-in-own-session) daemon perl -e "$stay" "$folder" ;;
  bare-daemon) daemon env -i /usr/bin/perl -e "$no_descriptors $stay" "$folder" ;;
  deaf)
    trap '' HUP INT TERM
    perl -e "$stay" "$folder" &
    ;;
  # Every generation holds the lock on FOLDER/alive, so the lock shows what no listing can.
  hopper)
    daemon perl -MPOSIX -e '
      open my $alive, ">", "$ARGV[0]/alive" or die; flock $alive, 2;
      for my $hop (1 .. 200000) {
        POSIX::_exit(0) if fork;
        POSIX::setsid();
        open my $ready, ">", "$ARGV[0]/ready" if $hop == 5;
      }' "$folder"
    ;;
  stdout-holder)
    daemon perl -e "$stay" "$folder"
    exit 0
    ;;
  undumpable)
    daemon python3 -c 'import ctypes, sys, time
ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)
open(sys.argv[1] + "/ready", "w")
time.sleep(120)' "$folder"
    ;;
  retitled) daemon perl -e "\$0 = 'x' x 100000; $stay" "$folder" ;;
  dead-main-thread)
    daemon python3 -c 'import ctypes, sys, threading, time
def stay():
    while ") Z " not in open("/proc/self/stat").read():
        time.sleep(0.005)
    open(sys.argv[1] + "/ready", "w")
    time.sleep(120)
threading.Thread(target=stay).start()
ctypes.CDLL(None).pthread_exit(0)' "$folder"
    ;;
  nested-namespace) daemon env -i /usr/bin/unshare -Urpf /usr/bin/perl -e "$stay" "$folder" ;;
  mark-wiper)
    daemon env -i /usr/bin/prlimit --locks=77:77 /usr/bin/perl -e "$no_descriptors $stay" "$folder"
    ;;
  reaper-killer)
    kill -KILL "$PPID"
    daemon perl -e "$stay" "$folder"
    ;;
  other-user)
    # shellcheck disable=SC2016
    env -i /bin/su -s /bin/sh -c 'setsid /usr/bin/perl -e "$1" "$2" &' nobody sh "$stay" "$folder" </dev/null
    ;;
  # The three below test one means each.
  reaper-stopper)
    kill -STOP "$PPID"
    daemon perl -e "$stay" "$folder"
    ;;
  bare-orphan) (env -i /usr/bin/perl -e "setpgrp; $stay" "$folder" &) ;;
  # It has a parent in the run until FOLDER/leave exists, and no other tie to it.
  late-leaver)
    (
      setsid env -i /usr/bin/perl -e "$stay" "$folder" &
      until [ -e "$folder/leave" ]; do sleep 0.02; done
    ) &
    wait
    : >"$folder/left"
    ;;
  *) exit 2 ;;
esac
read -r _
exit 0
