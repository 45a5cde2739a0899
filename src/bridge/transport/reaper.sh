# Ends what an agent leaves behind when it crashes, or when its host is killed. $1 is the agent's process group, and $2
# and $3 are the name and value of a variable that its descendants inherit. A line on stdin calls this off.
read -r _ && exit 0

marked() {
  if [ -r /proc/self/environ ]; then
    grep -laF "$2=$3" /proc/[0-9]*/environ | cut -d/ -f3
  else
    ps -AEww -o pid= -o command= | awk -v name="$2" -v value="$3" 'index($0, name "=" value) { print $1 }'
  fi
}

for signal in TERM KILL; do
  pids=$(marked "$@")
  kill -s $signal -- "-$1" || [ -n "$pids" ] || exit 0
  # A shell leads a group of its own, whose other members may have cleared their environment.
  for pid in $pids; do kill -s $signal -- "-$pid" || kill -s $signal "$pid"; done
  [ $signal = KILL ] || sleep 2
done
