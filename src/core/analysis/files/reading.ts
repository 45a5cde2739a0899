import { maskSource } from '../../mask';
import { below, usualPath, type Places } from '../../places';
import { findFiles } from '../../secrets/find-files';
import { PAIRING_FILE } from '../../secrets/phone-topic';
import { hasWildcard, matchesGlob } from '../glob';
import { childOf, isStrictlyWithin, nameOf, parentOf } from '../paths';
import { LIMITS, type FileSelection } from '../run';
import { checkTerminalDevice } from '../programs/code-screens';
import type { AnalysisScope } from '../scope';
import { isEnvFile, isSecretFile, isSecretFolder } from '../secret-files';
import { envLinesAt, textOf } from '../secrets/excerpts';
import { isKnown, keepTaintOnly, replaceTokens, secretsIn, token, UNKNOWN, UNSPLIT_ENVIRONMENT } from '../values';
import { isBelaysOwn, isTaken, readPatternsFor } from './guarded';
import { locate } from './locate';

const USUAL_SECRETS = ['.env', '.env.local', '.env.production', 'id_rsa', 'id_ed25519', 'server.key', 'key.pem'];
const MAY_HOLD_SECRETS =
  /env|secret|credential|account|^id_|\.(?:vars|key|pem|p12|pfx|tfstate)$|^\.(?:netrc|pgpass|pypirc)$/i;
const SMALL_FILE = 64 * 1024;

/** What reading a file gives: its text where that is wanted and known, and otherwise a token. `-` is the input. */
export function readFile(scope: AnalysisScope, typed: string, wantsText?: boolean): string {
  if (typed === '-' || typed === '/dev/stdin') return scope.input ?? '';
  if (typed === '/dev/null') return '';
  const { home } = scope.places;
  const selection = scope.run.selection(typed);
  if (selection) {
    const pairing = pairingBelow(scope, selection.root);
    if (pairing && selection.accepts({ path: pairing.path, kind: 'file', depth: pairing.relative.split('/').length }))
      checkRead(scope, pairing.path);
    const secret = selection.names?.find((name) => namesSecrets(name, scope.places));
    if (secret !== undefined || isSecretFolder(selection.root, home))
      return token('secretFile', secret ?? selection.root);
    return selection.isExact ? secretsBelow(scope, selection) : UNKNOWN;
  }
  const { path, where } = locate(scope, typed, true);
  const named = replaceTokens(scope.resolve(typed), '/home/someone').replace(/^\/proc\/+home\/someone/, '/proc/1');
  if (where !== 'nowhere' && /^\/proc\/.+\/environ$/.test(named)) return UNSPLIT_ENVIRONMENT;
  if (where !== 'local' || !isKnown(path)) {
    return where !== 'nowhere' && isSecretByName(scope, named) ? token('secretFile', typed) : UNKNOWN;
  }
  checkRead(scope, path);
  const isRenamed = named !== path && !isEnvFile(path) && !scope.run.disk.planned(path);
  if (isRenamed && isSecret(scope, named)) return token('secretFile', typed);
  const content = contentOf(scope, path, (wantsText ?? scope.output !== undefined) ? LIMITS.scriptBytes : 0);
  // A script may be run by an agent that may not see it.
  const patterns = wantsText ? [] : readPatternsFor(scope, scope.run.disk.originOf(path));
  return content + patterns.map((pattern) => scope.run.secretOf(pattern, 'secretFile', shorten(scope, path))).join('');
}

/** For a path that the disk cannot be asked about, whose name may be a glob. */
function isSecretByName({ places }: AnalysisScope, path: string): boolean {
  return isSecretFile(path, places) || (hasWildcard(nameOf(path)) && namesSecrets(nameOf(path), places));
}

/** The files below a folder whose names say that they hold secrets. */
export function secretFilesIn({ run, places }: AnalysisScope, root: string): string[] {
  if (!isKnown(root) || !run.disk.isFolder(root)) return [];
  run.spend(20);
  const isWanted = (name: string): boolean =>
    MAY_HOLD_SECRETS.test(name) && (isEnvFile(name) || isSecretFile(`/${name}`, places));
  return findFiles(run.disk, root, isWanted);
}

function secretsBelow(scope: AnalysisScope, { root, accepts }: FileSelection): string {
  const taken = (scope.site ? [] : secretFilesIn(scope, root)).filter((path) =>
    accepts({ path, kind: 'file', depth: below(root, path).split('/').length }),
  );
  // Nobody named these files, so one that can be read counts only if it holds something like a credential.
  const isHarmless = (path: string): boolean => {
    const text = isEnvFile(path) ? undefined : scope.run.disk.readText(path, SMALL_FILE);
    return text !== undefined && !/[\0\uFFFD]|^\S{16,}$/m.test(text) && maskSource(text) === text;
  };
  return taken.map((path) => (isHarmless(path) ? '' : contentOf(scope, path, 0))).join('') || UNKNOWN;
}

/** For a program that takes a folder with all that it holds, but for what these globs name. `*` is for a list that is not known. */
export function readTrees(scope: AnalysisScope, operands: readonly string[], excluded: readonly string[]): string {
  const inside = operands.map((typed) => {
    checkTreeTaken(scope, typed, excluded);
    const root = scope.resolve(typed);
    return secretsBelow(scope, { root, accepts: ({ path }) => !isLeftOut(path, root, excluded) });
  });
  return readFiles(scope, operands, false) + inside.join('');
}

/** A copy or an archive of a folder that holds Belay's own takes a paired phone's topic with it. */
export function checkTreeTaken(scope: AnalysisScope, typed: string, excluded: readonly string[] = []): void {
  const selection = scope.run.selection(typed);
  const root = selection?.root ?? locate(scope, typed, true).path;
  const path = pairingBelow(scope, root)?.path;
  const named = excluded.filter((glob) => glob !== '*');
  if (path !== undefined && isTaken(scope, root, path, selection ?? {}) && !isLeftOut(path, root, named))
    checkRead(scope, path);
}

function isLeftOut(path: string, root: string, excluded: readonly string[]): boolean {
  const globs = excluded.map((glob) => glob.replace(/^(?:\.?\/|\*\*?\/)|\/\**$/g, ''));
  const fits = (relative: string): boolean =>
    relative.split('/').some((name, at, names) => {
      const spellings = [name, names.slice(at).join('/'), names.slice(0, at + 1).join('/')];
      return globs.some((glob) => spellings.some((spelling) => matchesGlob(glob, spelling)));
    });
  return fits(below(parentOf(root), path)) || fits(below(root, path));
}

/** A version of a file from git's history, of which the disk says nothing. */
export function readVersion(scope: AnalysisScope, typed: string): string {
  const path = scope.resolve(typed);
  const isNamed = hasWildcard(typed) ? isSecretByName(scope, path) : isEnvFile(path) && isSecret(scope, path);
  return isNamed ? token('secretFile', typed) : keepTaintOnly(readFile(scope, typed, false));
}

/** The operands one after another, or the input if there are none. */
export function readFiles(scope: AnalysisScope, operands: readonly string[], wantsText?: boolean): string {
  return operands.length === 0
    ? (scope.input ?? '')
    : operands.map((file) => readFile(scope, file, wantsText)).join('');
}

/** Whether a glob for file names picks out secret files in particular. */
export function namesSecrets(glob: string, places: Places): boolean {
  const isBroad = ['notes.txt', '.gitignore', 'a.json', 'a.yml', 'a.yaml'].some((name) => matchesGlob(glob, name));
  if (isBroad) return false;
  return USUAL_SECRETS.some((name) => matchesGlob(glob, name)) || isSecretFile(`/${glob.replaceAll('*', '')}`, places);
}

export function checkRead(scope: AnalysisScope, path: string): void {
  scope.run.touch(path);
  checkTerminalDevice(scope, path);
  if (isBelaysOwn(path, scope.places)) scope.match('belay-tamper', { detail: `reads ${path}` });
}

/** The file that holds a paired phone's topic, if a walk through `folder` would come to it. */
export function pairingBelow(scope: AnalysisScope, folder: string): { path: string; relative: string } | undefined {
  const path = childOf(scope.places.belayHome, PAIRING_FILE);
  const isThere = !scope.site && isStrictlyWithin(path, folder) && scope.run.disk.kindOf(path);
  return isThere ? { path, relative: below(folder, path) } : undefined;
}

export function contentOf(scope: AnalysisScope, path: string, maxBytes: number): string {
  const { disk } = scope.run;
  const planned = disk.planned(path);
  if (planned?.kind === 'file') return planned.content;
  const origin = disk.originOf(path);
  const lines = envLinesAt(scope, origin);
  if (lines?.some(({ secret }) => secret !== undefined) && !isUnfilled(scope, origin))
    return textOf(scope, { file: shorten(scope, origin), lines });
  if (!lines && isSecret(scope, origin)) return token('secretFile', shorten(scope, origin));
  if (maxBytes === 0) return UNKNOWN;
  const text = disk.readText(path, maxBytes);
  scope.run.spend((text?.length ?? 0) / 5000);
  return text ?? UNKNOWN;
}

/** The name decides, except for kinds of file that are harmless as often as not. */
function isSecret(scope: AnalysisScope, path: string): boolean {
  const { home } = scope.places;
  const text = (): string | undefined => scope.run.disk.readText(path, SMALL_FILE);
  if (isSecretFolder(path, home)) return true;
  if (!isSecretFile(usualPath(path, scope.places), scope.places))
    return nameOf(path) === '.npmrc' && /_(?:auth\w*|password)\s*=\s*[^$\s]/.test(text() ?? '');
  if (isUnfilled(scope, path)) return false;
  return !path.endsWith('.pem') || !/^-----BEGIN (?:CERTIFICATE|PUBLIC KEY)(?![^]*PRIVATE KEY)/.test(text() ?? '');
}

/** A file that is still just a copy of its template, as `.env` is of `.env.example`, holds nothing yet. */
export function isUnfilled({ run: { disk } }: AnalysisScope, path: string): boolean {
  const template = ['example', 'sample', 'template', 'dist']
    .map((end) => `${path}.${end}`)
    .find((file) => disk.existed(file) && !disk.planned(file));
  const text = template === undefined ? undefined : disk.readText(template, SMALL_FILE);
  return text !== undefined && text === disk.readText(path, SMALL_FILE);
}

function shorten({ places: { home, workspace } }: AnalysisScope, path: string): string {
  if (isStrictlyWithin(path, workspace.root)) return path.slice(workspace.root.length + 1);
  return isStrictlyWithin(path, home) ? `~${path.slice(home.length)}` : path;
}

/** Reports any secret in text that leaves the machine. */
export function sendOut(scope: AnalysisScope, text: string, destination: string): void {
  for (const secret of secretsIn(text)) {
    if (scope.run.shownRules.get(secret)?.reads) continue;
    scope.note('NetworkEgress');
    scope.match('secret-sent', { detail: `sends ${secret} to ${destination}`, beyondUndo: true });
  }
}
