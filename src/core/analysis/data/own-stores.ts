// The databases and volumes that the session itself made, which it may destroy unasked.
import { maskSecrets } from '../../mask';
import { isThisMachine } from '../../rules/targets';
import { childOf } from '../paths';
import type { AnalysisScope } from '../scope';
import { display, isKnown } from '../values';

export interface Store {
  kind: 'database' | 'volume';
  name: string;
  host?: string;
  /** What else tells one server on that host from another, such as its engine and port. */
  server?: string;
}

const MAX_SETTINGS = 256 * 1024;
const PROJECT_SETTINGS = /^(?:\.env(?:\..*)?|(?:docker-)?compose(?:\..*)?\.ya?ml)$/;

function fullName({ site }: AnalysisScope, { name, host, server = '' }: Store): string {
  return maskSecrets(display([site?.name ?? '', isThisMachine(host) ? '' : host, server, name].join('|')));
}

/** The project's own store is filled by the person too, even if an agent's command made it. */
function isProjects({ run, places }: AnalysisScope, name: string): boolean {
  const { root } = places.workspace;
  const files = run.disk.list(root).filter((file) => PROJECT_SETTINGS.test(file));
  return files.some((file) =>
    run.disk
      .readText(childOf(root, file), MAX_SETTINGS)
      ?.toLowerCase()
      .split(/[^\w.-]+/)
      .includes(name.toLowerCase()),
  );
}

export function noteCreated(scope: AnalysisScope, store: Store): void {
  if (isKnown(store.name) && !isProjects(scope, store.name))
    scope.run.noteMade({ kind: store.kind, name: fullName(scope, store) });
}

export function noteRemoved(scope: AnalysisScope, store: Store): void {
  if (isOwn(scope, store)) scope.run.noteMade({ kind: store.kind, name: fullName(scope, store), isGone: true });
}

export function isOwn(scope: AnalysisScope, store: Store): boolean {
  return scope.run.hasMade(store.kind, fullName(scope, store));
}
