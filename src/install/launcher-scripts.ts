import { join } from 'node:path';
import { shellWord } from '../core/shell-word';
import { BEST_HOST_ROUTE, HOOK_DEADLINE_MS, STUCK_AFTER_MS } from '../host/protocol';
import type { Home } from '../storage/home';
import { JUDGED_ALONE } from '../hooks/run';
import { writeReply } from '../hooks/wire';

const NO_RUNTIME =
  'Belay cannot check calls, because the Node or editor that ran its hook is gone. ' +
  'That is mended when the person opens VS Code with Belay, or runs belay install again.';

function refusalFor(agent: string): string {
  return writeReply(agent, { kind: 'deny', text: `This call did not run. ${NO_RUNTIME}` }).trim();
}

/** POSIX sh. With a host it starts only cat and curl. `executables` are tried in turn, and then `node` on PATH. */
export function shellLauncher({ folder, socketFolder }: Home, executables: readonly string[]): string {
  return `#!/bin/sh
# Belay's hook. Belay rewrites this file.
unset NODE_OPTIONS NODE_EXTRA_CA_CERTS agent without bin payload reply
agent=$1 without=$2 bin=${shellWord(join(folder, 'bin'))}

# The only writer of stdout.
answer() {
  case $1 in *'{'*) printf '{%s\\n' "\${1#*'{'}" ;; esac
  exit 0
}

# Unbuffered, so that a heartbeat ends curl once this shell has been killed.
ask() {
  exec curl -q --silent --fail --no-buffer --noproxy '*' --header Expect: \\
    --max-time ${HOOK_DEADLINE_MS / 1000} --speed-limit 1 --speed-time ${STUCK_AFTER_MS / 1000} \\
    --unix-socket "$1" --data-binary @- "http://localhost${BEST_HOST_ROUTE}$agent" 2>/dev/null <<EOF
$payload
EOF
}

if [ -z "$without" ] && command -v curl >/dev/null && command -v cat >/dev/null; then
  for socket in ${shellWord(socketFolder)}/*.sock; do
    [ -S "$socket" ] && [ -O "$socket" ] || continue
    [ -n "\${payload+read}" ] || payload=$(cat)
    reply=$(ask "$socket")
    case $? in
      0) answer "$reply" ;;
      7) ;; # Left behind by a host that was killed.
      2 | 4 | 126 | 127) break ;; # This curl cannot do it.
      *) without=$socket; break ;;
    esac
  done
fi

for runtime in ${executables.map(shellWord).join(' ')} node; do
  runtime=$(command -v "$runtime") && [ -x "$runtime" ] && [ -f "$bin/start.cjs" ] && [ -f "$bin/hook.cjs" ] || continue
  export BELAY_HOME=${shellWord(folder)} ELECTRON_RUN_AS_NODE=1
  set -- "$runtime" "$bin/start.cjs" "$agent" \${without:+"$without"}
  [ -n "\${payload+read}" ] || exec "$@"
  exec "$@" <<EOF
$payload
EOF
done

while IFS= read -r line || [ -n "$line" ]; do payload=$payload$line; done
case $payload in
  *'"BeforeTool"'*) answer ${shellWord(refusalFor('gemini'))} ;;
  *'"preToolUse"'*) answer ${shellWord(refusalFor('cursor'))} ;;
  *'"PreToolUse"'* | *'"toolArgs"'*) answer ${shellWord(refusalFor('claude'))} ;;
esac
echo ${shellWord(`belay: ${NO_RUNTIME}`)} >&2
exit 1
`;
}

/** A batch file. curl cannot open a named pipe, so it always starts Node. */
export function windowsLauncher({ folder }: Home, executables: readonly string[]): string {
  const literal = (text: string): string => text.replaceAll('%', '%%');
  return [
    '@echo off',
    "rem Belay's hook. Belay rewrites this file.",
    'chcp 65001 >nul 2>nul <nul',
    'setlocal DisableDelayedExpansion',
    'set "NODE_OPTIONS=" & set "NODE_EXTRA_CA_CERTS=" & set "runtime="',
    `set "BELAY_HOME=${literal(folder)}"`,
    'set "ELECTRON_RUN_AS_NODE=1"',
    ...executables.map(literal).map((path) => `if not defined runtime if exist "${path}" set "runtime=${path}"`),
    'if not defined runtime for %%n in (node.exe) do set "runtime=%%~$PATH:n"',
    'if not defined runtime goto refuse',
    'if not exist "%~dp0start.cjs" goto refuse',
    'if not exist "%~dp0hook.cjs" goto refuse',
    '"%runtime%" "%~dp0start.cjs" %*',
    'exit /b %errorlevel%',
    ':refuse',
    'findstr /i /r "hook_event_name.:.PreToolUse hook_event_name.:.BeforeTool" >nul || goto broken',
    'if "%~1"=="gemini" goto gemini',
    `echo ${refusalFor('claude')}`,
    'exit /b 0',
    ':gemini',
    `echo ${refusalFor('gemini')}`,
    'exit /b 0',
    ':broken',
    `>&2 echo belay: ${NO_RUNTIME}`,
    'exit /b 1',
    '',
  ].join('\r\n');
}

/**
 * Runs hook.cjs from V8's code cache, which saves compiling it on every call. Node has this built in only from
 * version 22. V8 does not notice a changed source, so the cache is named after the bundle's digest.
 */
export function startScript(bundleDigest: string): string {
  return `// Starts Belay's hook. Belay rewrites this file.
const fs = require('node:fs');
const { Script } = require('node:vm');
const filename = __dirname + '/hook.cjs';
const source = fs.readFileSync(filename).toString();
const cache = __dirname + '/${bundleDigest}-' + process.versions.v8 + '-' + process.arch + '.cache';
const isCurrent = source.endsWith('${bundleDigest}\\n');
let cachedData;
try {
  if (isCurrent) cachedData = fs.readFileSync(cache);
} catch {}
const wrapped = '(function (require, module, exports, __filename, __dirname) {' + source + '})';
const script = new Script(wrapped, { filename, cachedData });
if (isCurrent && (!cachedData || script.cachedDataRejected)) {
  process.once('${JUDGED_ALONE}', () => {
    try {
      fs.writeFileSync(cache + process.pid, script.createCachedData(), { mode: 0o600, flush: true });
      fs.renameSync(cache + process.pid, cache);
    } catch {}
  });
}
// Few calls need these, and they are slow to load.
const late = ['node:child_process', 'node:fs/promises'];
const load = (id) => (late.includes(id) ? new Proxy({}, { get: (_, name) => require(id)[name] }) : require(id));
script.runInThisContext()(load, module, exports, filename, __dirname);
`;
}
