# Waits for the JVM to die, kills what is left of its runs and removes their private folders.
# Arguments: "proc" or "ps", the digits that start this JVM's marks, the start of its folders' paths.
# Each line of input lists the processes being tracked, as PID:START. Its end is the JVM's death.
table=$1 host=$2 folders=$3
trap '' HUP INT TERM
# Nobody reads these pipes, and writing to one would be fatal.
exec >/dev/null 2>&1
tracked=
while read -r line; do tracked=$line; done

# Both tables have a line for each live process: pid, parent, session or group, start, marked.
proc_table() {
  {
    grep -lsE "^Max file locks.* ${host}[0-9]{8} " /proc/[0-9]*/limits
    grep -ls "AGENTCLI_RUN_$host" /proc/[0-9]*/environ
    cat /proc/[0-9]*/stat
  } | awk '
    /^\/proc\// { split($0, path, "/"); marked[path[3]] = 1; next }
    { pid = $1; sub(/.*\) /, "") }
    $1 != "Z" || $18 > 1 { print pid, $2, $4, $20, (pid in marked) }'
}

ps_table() {
  ps axeww -o pid= -o ppid= -o pgid= -o stat= -o lstart= -o command= | awk -v host="$host" '
    $4 !~ /^Z/ || $4 ~ /l/ {
      print $1, $2, $3, $6 "-" $7 "-" $8 "-" $9, ($0 ~ (" AGENTCLI_RUN_" host "[0-9]+="))
    }'
}

members() {
  { echo "$tracked"; "${table}_table"; } | awk '
    NR == 1 { for (i = 1; i <= NF; i++) tracked[$i] = 1; next }
    { parent[$1] = $2; leader[$1] = $3 }
    $5 || ($1 ":" $4) in tracked { member[$1] = 1 }
    END {
      do {
        grown = 0
        for (pid in parent)
          if (!(pid in member) && (parent[pid] in member || leader[pid] in member))
            grown = member[pid] = 1
      } while (grown)
      for (pid in member) print pid
    }'
}

passes=0 quiet=0
# The /proc of another PID namespace names other processes.
if [ "$table" = proc ] && ! [ /proc/self -ef /proc/$$ ]; then quiet=2; fi
while [ "$quiet" -lt 2 ] && [ $((passes += 1)) -le 50 ]; do
  pids=$(members)
  # shellcheck disable=SC2086
  if [ -n "$pids" ]; then quiet=0; kill -KILL $pids; else quiet=$((quiet + 1)); fi
done
# These files list the empty folders that a sandbox made, to mount on.
cat "${folders:?}"*/placeholders | while IFS= read -r folder; do rmdir "$folder"; done
rm -rf "${folders:?}"*
