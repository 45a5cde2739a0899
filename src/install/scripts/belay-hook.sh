#!/bin/sh
# Belay's hook. Belay rewrites this file.
# It writes no temporary file, as a here-document would, since it must refuse on a full disk too.
[ -z "${ZSH_VERSION-}" ] || emulate sh
set +aefu
[ -z "${NODE_EXTRA_CA_CERTS-}" ] || export BELAY_EXTRA_CA_CERTS="$NODE_EXTRA_CA_CERTS"
unset NODE_OPTIONS NODE_EXTRA_CA_CERTS agent without bin payload reply
agent=$1 without=$2 bin=@BIN@

# The only writer of stdout.
answer() {
  case $1 in *'{'*) printf '{%s\n' "${1#*'{'}" ;; esac
  # Some agents can miss what a quick hook prints, but not this exit code.
  case $1 in @REFUSAL_STARTS@) sleep 0.15 2>/dev/null; exit 2 ;; esac
  exit 0
}

feed() {
  printf '%s\n' "$payload" 2>/dev/null | "$@"
}

# The host gets the call only once it has shown a sign of life, so one that was stopped never judges it later.
# Unbuffered, so that a heartbeat ends curl once this shell has been killed.
ask() {
  feed curl -q --silent --fail-early --noproxy '*' --unix-socket "$1" \
    --max-time @ALIVE_WITHIN@ --output /dev/null "http://localhost@ALIVE_ROUTE@" \
    --next --fail --no-buffer --noproxy '*' --unix-socket "$1" --header Expect: \
    --max-time @DEADLINE@ --speed-limit 1 --speed-time @STUCK_AFTER@ \
    --data-binary @- "http://localhost@ROUTE@$agent" 2>/dev/null
}

if command -v cat >/dev/null; then
  payload=$(cat)
else
  while IFS= read -r line || [ -n "$line" ]; do payload=$payload$line; done
fi

if [ -z "$without" ] && command -v curl >/dev/null; then
  for socket in @SOCKETS@*.sock; do
    [ -S "$socket" ] && [ -O "$socket" ] && [ ! -e "${socket%.sock}.stuck" ] || continue
    reply=$(ask "$socket")
    case $? in
      0) answer "$reply" ;;
      7) ;; # Left behind by a host that was killed.
      2 | 4 | 126 | 127) break ;; # This curl cannot do it.
      28) true 2>/dev/null >"${socket%.sock}.stuck"; without=$socket; break ;;
      *) without=$socket; break ;;
    esac
  done
fi

export BELAY_HOME=@HOME@ ELECTRON_RUN_AS_NODE=1 BELAY_LAUNCHER=$$
for runtime in @EXECUTABLES@ node; do
  runtime=$(command -v "$runtime") && [ -x "$runtime" ] && [ -f "$bin/start.cjs" ] && [ -f "$bin/hook.cjs" ] || continue
  reply=$(feed "$runtime" "$bin/start.cjs" "$agent" ${without:+"$without"})
  # Any other exit code, 0 included, shows that the hook did not run to its end.
  case $? in
    @ANSWERED@ | @BLOCKED@) answer "$reply" ;;
    @BROKE@) exit 1 ;;
  esac
done

case $payload in
  @REFUSALS@
esac
echo @COMPLAINT@ >&2
exit 1
