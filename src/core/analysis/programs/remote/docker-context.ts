// Which daemon a docker command reaches, and which project a compose command means.
import { findUpwards } from '../../files/locate';
import { Options } from '../../options';
import { childOf, nameOf, parentOf } from '../../paths';
import type { AnalysisScope } from '../../scope';

const SMALL_FILE = 256 * 1024;
const COMPOSE_FILES = ['compose.yaml', 'compose.yml', 'docker-compose.yaml', 'docker-compose.yml'];
const LOCAL_DAEMON = /^(?:default|desktop-\w+|colima[\w-]*|orbstack|rancher-desktop|rootless|(?:unix|npipe):.*)$/;
export const DAEMON_OPTIONS = '-H|--url|--host= -c|--connection|--context=';

function settingsFile({ places }: AnalysisScope): string {
  return `${places.home}/.docker/config.json`;
}

/** The scope in which later readers find the daemon that these options name. */
export function withDaemon(scope: AnalysisScope, options: Options): AnalysisScope {
  const named = options.value('--host', '--context');
  return named === undefined ? scope : scope.withVariables([['DOCKER_HOST', named]]);
}

export function useContext(scope: AnalysisScope, name: string): void {
  if (!scope.site) scope.run.dockerContext = name;
}

/** The host or context that holds the containers. */
export function daemonOf(scope: AnalysisScope): string {
  const saved = (): string | undefined =>
    scope.run.dockerContext ??
    /"currentContext"\s*:\s*"([^"]+)"/.exec(scope.run.disk.readText(settingsFile(scope), SMALL_FILE) ?? '')?.[1];
  const named =
    ['DOCKER_HOST', 'DOCKER_CONTEXT', 'CONTAINER_HOST'].map((name) => scope.env.get(name)).find(Boolean) ??
    (scope.site ? undefined : saved());
  if (named === undefined || LOCAL_DAEMON.test(named)) return scope.machine ?? 'localhost';
  return named.replace(/^\w+:\/\/(?:[^/]*@)?|:\d+\/?$/g, '');
}

/** The compose files that a command means, their project's folder, and the env file that fills in their variables. */
export function composeFilesOf(
  scope: AnalysisScope,
  options: Options,
): { files: string[]; folder: string; envFile: string } {
  const start = scope.in(options.value('--project-directory')).cwd;
  const named = options.has('--file') ? options.values('--file') : scope.env.get('COMPOSE_FILE')?.split(':');
  const usual = named ? undefined : findUpwards(scope.in(start), COMPOSE_FILES);
  const files =
    named?.map((file) => scope.resolve(file)) ?? (usual ? [usual, usual.replace(/\.(?=ya?ml$)/, '.override.')] : []);
  const folder = files[0] === undefined || options.has('--project-directory') ? start : parentOf(files[0]);
  return { files, folder, envFile: scope.resolve(options.value('--env-file') ?? childOf(folder, '.env')) };
}

/** As compose itself chooses: the option, the variable, the file's own `name:`, and then the folder. */
export function composeProjectOf(scope: AnalysisScope, options: Options): string {
  const given = options.value('--project-name') ?? scope.env.get('COMPOSE_PROJECT_NAME');
  if (given !== undefined) return given;
  const read = (file: string): string =>
    (scope.site ? undefined : scope.run.disk.readText(file, SMALL_FILE))?.replace(/^\uFEFF/, '') ?? '';
  const { files, folder, envFile } = composeFilesOf(scope, options);
  const settings = read(envFile);
  const variable = (name: string): string | undefined =>
    scope.env.get(name) ?? new RegExp(String.raw`^(?:export )?${name}=["']?([\w.-]+)`, 'm').exec(settings)?.[1];
  const own = files
    .map((file) => /^name:[ \t]*["']?([^\s"'#]+)/m.exec(read(file))?.[1])
    .findLast(Boolean)
    ?.replace(
      /\$\{(\w+)(?::?-([^}]*))?\}/g,
      (whole, name: string, otherwise?: string) => variable(name) ?? otherwise ?? whole,
    );
  return variable('COMPOSE_PROJECT_NAME') ?? own ?? nameOf(folder).toLowerCase();
}
