import { Options, WRAPPER } from '../../options';
import type { AnalysisScope, Program, Programs } from '../../scope';
import { wordSet } from '../../values';
import { elsewhere, hostSite } from '../remote/report';
import { runWithVariables } from './wrappers';

// Programs that carry a command to another machine, or run it here with more in its environment.

const CARRIES = wordSet(`run exec exec-env ssh shell sh console develop unshare execute-command run-command
  send-command`);
const VALUES = `-a|--app= -e|--env|--environment= -n|--name= -s|--service= -p|--project= -r|--remote= -u|--user= --zone=
  --config= --env-file= --cluster= --task= --container= -c|-C|--cmd|--scripts|--command=`;

/** Runs what follows the carrying verb: after `--`, in a `--command`, or past `skipped` names of a target. */
function runCarried(scope: AnalysisScope, args: readonly string[], skipped: number): void {
  const first = args.slice(0, 5).findIndex((arg) => CARRIES.has(arg));
  if (first < 0) return;
  // Some take two verbs, as in `fly ssh console`.
  const at = args[first] === 'ssh' && args[first + 1] === 'console' ? first + 1 : first;
  const rest = args.slice(at + 1);
  const own = new Options(rest, VALUES, WRAPPER);
  const afterTarget = new Options(own.operands.slice(skipped), VALUES, WRAPPER);
  const command = own.value('--command') ?? afterTarget.value('--command');
  const words = rest.includes('--') ? rest.slice(rest.indexOf('--') + 1) : afterTarget.operands;
  if (command !== undefined) scope.runCode('bash', [command, ...words].join(' '));
  else if (words.length === 1) scope.runCode('bash', words.join(''));
  else runWithVariables(scope, words);
}

function remotely(skipped: number): Program {
  return (scope, args, name) => {
    const app = new Options(args, VALUES).value('--app');
    runCarried(
      elsewhere(
        scope,
        app
          ? hostSite(app)
          : {
              name: `a machine of ${name}`,
              within: [],
              machine: /^(?:ddev|lando|devcontainer)$/.test(name) ? 'localhost' : name,
            },
      ),
      args,
      skipped,
    );
  };
}

/** For a program with no reader, only an explicit `--` shows where a command begins. */
export const carriedAfterDashes: Program = (scope, args) => {
  if (args.includes('--')) runCarried(scope, args, 0);
};

export const REMOTE_EXEC: Programs = {
  'doppler op infisical railway nix flox devenv pkgx': (scope, args) => runCarried(scope, args, 0),
  sops: (scope, args) => runCarried(scope, args, 1),
  'ddev lando'(scope, args) {
    if (['drush', 'artisan', 'wp', 'console', 'mysql', 'psql'].includes(args[0] ?? '')) scope.runProgram(args);
  },
  'podman buildah'(scope, args) {
    if (args[0] === 'unshare') runCarried(scope, args, 0);
  },
  'heroku fly flyctl vagrant kamal minikube colima ddev lando devcontainer eb platform upsun scalingo': remotely(0),
  'lxc incus multipass limactl dokku tsh pct doctl': remotely(1),
  gcloud(scope, args, name) {
    // Its `run` is the name of a service.
    if (args.includes('ssh')) remotely(1)(scope, args, name);
  },
  'aws az gh'(scope, args, name) {
    const inner = elsewhere(scope, { name: `a machine of ${name}`, within: [] });
    if (!args.slice(0, 4).some((arg) => /^(?:\w+-command|ssh)$/.test(arg))) return;
    const options = new Options(args, '--scripts|--command= --parameters=');
    const listed = /commands"?[=:] ?\[?(.*?)[\]}]*$/s.exec(options.value('--parameters') ?? '')?.[1] ?? '';
    const commands = listed.includes('"')
      ? Array.from(listed.matchAll(/"((?:\\.|[^"\\])*)"/g), ([, text = '']) => text)
      : [listed];
    const trailing = options.operands.slice(options.dashesAt ?? Infinity).join(' ');
    for (const command of [...options.values('--command'), ...commands, trailing]) inner.runCode('bash', command);
  },
  'pssh parallel-ssh pdsh clush mosh'(scope, args, name) {
    const { operands } = new Options(args, '-h= -H= -w= -l= -g= -t= -p=', WRAPPER);
    const command = operands.slice(name === 'mosh' ? 1 : 0).filter((word) => word !== '--');
    elsewhere(scope, { name: 'other machines', within: [] }).runCode('bash', command.join(' '));
  },
  ansible(scope, args) {
    const options = new Options(args, '-m|--module-name= -a|--args= -i= -u= -l= -e= -C|--check');
    const inner = elsewhere(scope, hostSite(options.operands[0] ?? ''));
    const given = options.value('--args') ?? '';
    const path = /\b(?:path|dest)=(\S+)/.exec(given)?.[1];
    if (options.has('--check')) return;
    if (/(?:shell|command|raw)$/.test(options.value('--module-name') ?? 'command')) inner.runCode('bash', given);
    else if (path !== undefined && given.includes('state=absent')) inner.runProgram(['rm', '-r', path]);
  },
};
