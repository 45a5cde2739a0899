import { statOf } from '../../../storage/disk/disk-view';
import type { ServerPlace } from '../../log/databases';
import { outputOf } from '../engines/tools';

/** The container on this machine that publishes the port, with the names of the programs that run in it. */
export async function containerAt(
  port: number,
): Promise<{ container: NonNullable<ServerPlace['container']>; programs: string[] } | undefined> {
  for (const program of ['docker', 'podman']) {
    if (!(await isLocal(program))) continue;
    const list = await outputOf(program, ['ps', '--format', '{{.ID}} {{.Ports}}']);
    const published = String.raw`^(\w+) (?:.*, )?(?:0\.0\.0\.0|127\.0\.0\.1|\[?::1?\]?):${port}->(\d+)/tcp`;
    const [, id, inner] = new RegExp(published, 'm').exec(list ?? '') ?? [];
    if (id === undefined) continue;
    const names = await outputOf(program, ['exec', id, 'sh', '-c', 'cat /proc/[0-9]*/comm; true']);
    return { container: { program, id, port: Number(inner) }, programs: names?.split('\n') ?? [] };
  }
  return undefined;
}

/** Either program may be set up to drive another machine. */
async function isLocal(program: string): Promise<boolean> {
  if (program === 'docker') {
    const endpoint = await outputOf(program, ['context', 'inspect', '--format', '{{.Endpoints.docker.Host}}']);
    const [, scheme, path = ''] = /^(unix|npipe):\/\/(.*)/.exec(endpoint ?? '') ?? [];
    return scheme === 'npipe' || (scheme === 'unix' && statOf(path) !== undefined);
  }
  if (process.env.CONTAINER_HOST ?? process.env.CONTAINER_CONNECTION) return false;
  if (process.platform === 'linux') return true;
  const connections = await outputOf(program, ['system', 'connection', 'list', '--format', '{{.Default}} {{.URI}}']);
  return /^true ssh:\/\/\w+@(?:127\.0\.0\.1|localhost):/m.test(connections ?? '');
}
