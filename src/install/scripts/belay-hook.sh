#!/bin/sh
# Belay's hook. Belay rewrites this file.
unset NODE_OPTIONS NODE_EXTRA_CA_CERTS agent without bin payload reply
agent=$1 without=$2 bin=@BIN@

# The only writer of stdout.
answer() {
  case $1 in *'{'*) printf '{%s\n' "${1#*'{'}" ;; esac
  exit 0
}

# Unbuffered, so that a heartbeat ends curl once this shell has been killed.
ask() {
  exec curl -q --silent --fail --no-buffer --noproxy '*' --header Expect: \
    --max-time @DEADLINE@ --speed-limit 1 --speed-time @STUCK_AFTER@ \
    --unix-socket "$1" --data-binary @- "http://localhost@ROUTE@$agent" 2>/dev/null <<EOF
$payload
EOF
}

if [ -z "$without" ] && command -v curl >/dev/null && command -v cat >/dev/null; then
  for socket in @SOCKETS@/*.sock; do
    [ -S "$socket" ] && [ -O "$socket" ] || continue
    [ -n "${payload+read}" ] || payload=$(cat)
    reply=$(ask "$socket")
    case $? in
      0) answer "$reply" ;;
      7) ;; # Left behind by a host that was killed.
      2 | 4 | 126 | 127) break ;; # This curl cannot do it.
      *) without=$socket; break ;;
    esac
  done
fi

for runtime in @EXECUTABLES@ node; do
  runtime=$(command -v "$runtime") && [ -x "$runtime" ] && [ -f "$bin/start.cjs" ] && [ -f "$bin/hook.cjs" ] || continue
  export BELAY_HOME=@HOME@ ELECTRON_RUN_AS_NODE=1
  set -- "$runtime" "$bin/start.cjs" "$agent" ${without:+"$without"}
  [ -n "${payload+read}" ] || exec "$@"
  exec "$@" <<EOF
$payload
EOF
done

while IFS= read -r line || [ -n "$line" ]; do payload=$payload$line; done
case $payload in
  @REFUSALS@
esac
echo @COMPLAINT@ >&2
exit 1
