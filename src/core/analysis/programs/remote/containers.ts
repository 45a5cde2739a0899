import type { Target } from '../../../rules/rule';
import { onHost } from '../../../rules/targets';
import { isOwn, noteCreated, noteRemoved, type Store } from '../../data/own-stores';
import { Options, WRAPPER } from '../../options';
import type { AnalysisScope, Program, Programs, Site } from '../../scope';
import { ENVIRONMENT, token, UNSPLIT_ENVIRONMENT } from '../../values';
import { showComposeConfig } from './compose-config';
import { composeProjectOf, DAEMON_OPTIONS, daemonOf, useContext, withDaemon } from './docker-context';
import { elsewhere, isDryRun, reportRemote } from './report';

const RUN = `-v|--volume= --mount= -e|--env= --env-file= -w|--workdir= -u|--user= -p|--publish= --name= --network|--net=
  --entrypoint= --platform= -l|--label= -m|--memory= --cpus= --gpus= --add-host= --restart= --pull= --index=
  -h|--hostname= --shm-size= --ulimit= --device= --cap-add= --cap-drop= --security-opt= --tmpfs= --volumes-from= --link=
  --dns= --ipc= --pid= --userns= --group-add= --runtime= --log-driver= --log-opt= --health-cmd= --expose=`;
const KUBE = `-n|--namespace= --context= --kubeconfig= --cluster= -l|--selector= -f|--filename= -k|--kustomize= -o|--output=
  -c|--container= --grace-period= --timeout= --field-selector= -A|--all-namespaces`;
/** A controller makes these again, or they have finished their work. */
const PASSING_KINDS = /^(?:pods?|po|jobs?|replicasets?|rs|events?|leases?)(?:\/|$)/;

const SCRATCH_NAME = /te?mp|test|scratch|throwaway|probe|trial|smoke|repro/i;
const DATA_NAME = /data|db|sql|postgres|pg|mongo|redis|upload|media|backup|stor(?:e|age)|prod/i;

const EVERY_CONTAINER = token('unknown', 'every container');

function mountsOf(scope: AnalysisScope, options: Options): Site['mounts'] {
  const field = (mount: string, names: string): string =>
    new RegExp(`(?:^|,)(?:${names})=([^,]*)`).exec(mount)?.[1] ?? '';
  const pairs = [
    ...options
      .values('--volume')
      .filter((volume) => !volume.endsWith(':ro'))
      .map((volume) => volume.split(/(?<!^[A-Za-z]):/)),
    ...options.values('--mount').map((mount) => [field(mount, 'source|src'), field(mount, 'target|dst|destination')]),
  ];
  return pairs.flatMap(([source = '', at]) => {
    const isVolume = /^\w[\w.-]*$/.test(source) || scope.site !== undefined;
    return at && source ? [{ at, isVolume, source: isVolume ? source : scope.resolve(source) }] : [];
  });
}

function runInside(scope: AnalysisScope, args: readonly string[], isThrowaway: boolean, within: Target[] = []): void {
  const options = new Options(args, RUN, WRAPPER);
  const [name = '', ...argv] = options.operands;
  const site = {
    name: `the container ${name}`,
    machine: daemonOf(scope),
    within,
    isThrowaway,
    mounts: mountsOf(scope, options),
  };
  const variables = options.values('--env').flatMap((setting): [string, string][] => {
    const [, variable, value = ''] = /^(\w+)=(.*)$/s.exec(setting) ?? [];
    return variable === undefined ? [] : [[variable, value]];
  });
  elsewhere(scope, site, options.value('--workdir') ?? '/app')
    .withVariables(variables)
    .runProgram([...options.values('--entrypoint'), ...argv]);
}

const compose: Program = (outer, args) => {
  const options = new Options(
    args,
    `-f|--file= -p|--project-name= --profile= --env-file= --project-directory= --progress= --ansi= --parallel=
      ${DAEMON_OPTIONS}`,
    WRAPPER,
  );
  const [verb = '', ...rest] = options.operands;
  if (verb === 'config' || verb === 'convert') return showComposeConfig(outer, options, rest);
  if (!['exec', 'run', 'down', 'rm'].includes(verb)) return;
  const scope = withDaemon(outer, options);
  const target = onHost({ kind: 'composeProject', name: composeProjectOf(scope, options) }, daemonOf(scope));
  const project = [target];
  if (verb === 'exec' || verb === 'run') return runInside(scope, rest, false, project);
  if (isDryRun(args)) return;
  if (!new Options(rest, '-v|--volume|--volumes').has('--volumes')) return;
  scope.match('container-data', {
    detail: `deletes the volumes of ${target.name}`,
    destroys: project,
    within: project,
    beyondUndo: true,
  });
};

/** To create a volume that is there already is no error, so only its name can show that it is new. */
function isNewVolume(scope: AnalysisScope, name: string): boolean {
  const isOfCompose = name.startsWith(`${composeProjectOf(scope, new Options([]))}_`);
  const isThere = scope.run.disk.existed(`/var/lib/docker/volumes/${name}`);
  return !isOfCompose && !isThere && (SCRATCH_NAME.test(name) || !DATA_NAME.test(name));
}

const docker: Program = (outer, args, name) => {
  const global = new Options(args, `${DAEMON_OPTIONS} --config= -l|--log-level=`, WRAPPER);
  const { operands } = global;
  const scope = withDaemon(outer, global);
  const [noun = '', ...rest] = ['container', 'image'].includes(operands[0] ?? '') ? operands.slice(1) : operands;
  if (noun === 'compose') return compose(scope, rest, name);
  if (noun === 'exec' || noun === 'run') return runInside(scope, rest, noun === 'run');
  if (isDryRun(args)) return;
  const options = new Options(rest, '-v|--volumes -t|--tag= -a|--all -q|--quiet -d|--driver= --label= -o|--opt=');
  const [verb = '', ...names] = options.operands;
  const line = `${noun} ${verb}`;
  const format = noun === 'inspect' ? rest.find((arg) => /\.Env\b/.test(arg)) : undefined;
  if (format !== undefined && !/\b(?:len|eq|split)\b/.test(format))
    scope.print(/println|\\n|\n/.test(format) ? ENVIRONMENT : UNSPLIT_ENVIRONMENT);
  if (line === 'context use') useContext(scope, names[0] ?? 'default');
  const isListing = noun === 'ps' || (operands[0] === 'container' && ['ls', 'list'].includes(noun));
  if (
    isListing &&
    options.has('--quiet', '--format') &&
    !options.has('--filter', '-f', '-n', '-l', '--last', '--latest')
  )
    scope.print(`${EVERY_CONTAINER}\n`);
  if (noun === 'rm' && operands[0] !== 'image' && (options.has('--all') || rest.includes(EVERY_CONTAINER))) {
    const destroys: Target[] = [{ kind: 'resource', name: `docker containers on ${daemonOf(scope)}` }];
    scope.match('container-data', {
      detail: 'removes every container, those of other projects too',
      destroys,
      beyondUndo: true,
    });
  }
  const volumes = names.map((volume): Store => ({ kind: 'volume', name: volume, host: daemonOf(scope) }));
  if (line === 'volume create')
    for (const volume of volumes) if (isNewVolume(scope, volume.name)) noteCreated(scope, volume);
  if (/^volume (?:rm|remove)$/.test(line) && volumes.length > 0 && volumes.every((volume) => isOwn(scope, volume))) {
    for (const volume of volumes) noteRemoved(scope, volume);
  } else if (
    /^(?:volume (?:rm|remove|prune)|system reset|machine (?:rm|reset))$/.test(line) ||
    (line === 'system prune' && options.has('--volumes'))
  ) {
    const destroys = names.map((volume): Target => ({ kind: 'resource', name: `docker volume/${volume}` }));
    scope.match('container-data', {
      detail: `deletes ${names.join(', ') || 'every unused volume'}`,
      destroys,
      beyondUndo: true,
    });
  }
  // This takes a container's unnamed volumes, which is where a database image keeps its data by default.
  if (noun === 'rm' && options.has('--volumes')) reportRemote(scope, 'container-data', name, args);
  const images = noun === 'push' ? [verb] : options.values('--tag');
  const staysHere = images.length > 0 && images.every((image) => /^(?:localhost|127\.0\.0\.1)[:/]/.test(image));
  if ((noun === 'push' || options.has('--push')) && !staysHere) reportRemote(scope, 'publish', name, args);
};

const kubectl: Program = (scope, args, name) => {
  const options = new Options(args, KUBE);
  const [verb = '', kind = '', ...names] = options.operands;
  const within = options.values('--context').map((context): Target => ({ kind: 'host', name: context }));
  if (['exec', 'rsh', 'run', 'debug'].includes(verb)) {
    const site = {
      name: `the pod ${kind}`,
      machine: within[0]?.name ?? 'kubernetes',
      within,
      isThrowaway: verb === 'run',
    };
    return elsewhere(scope, site, '/app').runProgram(options.operands.slice(options.dashesAt ?? 2));
  }
  if (isDryRun(args)) return;
  if (!/^(?:get|describe|logs|top|explain|diff|version|config|auth|wait|api-.*|cluster-info|)$/.test(verb))
    scope.run.changesRemote = true;
  const isPassing = [...kind.split(','), ...names.filter((each) => each.includes('/'))].every((each) =>
    PASSING_KINDS.test(each),
  );
  const deletes = verb === 'delete' && (!isPassing || options.has('--all', '--all-namespaces'));
  if (
    !deletes &&
    !['drain', 'delete-project'].includes(verb) &&
    !(verb === 'replace' && options.has('--force')) &&
    !options.has('--prune')
  )
    return;
  const what =
    kind === ''
      ? options.values('--filename', '--kustomize').join(' ')
      : [kind.replace(/^(?:ns|namespaces)\b/, 'namespace'), ...names].join('/');
  const destroys: Target[] = [{ kind: 'resource', name: `kubernetes ${what}` }];
  scope.match('cluster-delete', { detail: `runs ${name} ${verb} on ${what}`, destroys, within, beyondUndo: true });
};

export const CONTAINERS: Programs = {
  'docker podman nerdctl finch': docker,
  'docker-compose podman-compose': compose,
  'kubectl oc k kubecolor': kubectl,
};
