import { matchesGlob } from '../analysis/glob';
import { maskSecrets } from '../mask';
import { below, isWithin, type Places } from '../places';
import type { Finding, Target } from '../rules/rule';
import { isThisMachine } from '../rules/targets';
import type { RuleScope } from './grant';

/** One thing that a finding touches, under the names by which a grant can mean it. */
export interface Subject {
  /** Its one name that leaves nothing out, which is what Belay offers. */
  exact: string;
  /** What a person's glob is tried against. */
  names: string[];
  /** The host or the remote that it is on. */
  place?: string;
  /** Whether a name with no `@place` means this place, as it does this machine and `origin`. */
  isUsualPlace: boolean;
  isPath?: boolean;
  /** Whether its name will mean the same thing next time. */
  isStable: boolean;
}

export interface CallSetting {
  /** The action as a person reads it. */
  text: string;
  cwd: string;
  places: Places;
}

const PORT = /(?:\s-[pP] ?|--port[= ]|PORT=|:)(\d{4,5})\b/;
const UNRESOLVED = /[$`…]|\.\.\./;
/** What makes one part of a command mean something other than it says. */
const SETS_THE_SCENE = /\w=|\bsource\b|(?:^|[;&\n])\s*\.\s|\b(?:use-context|workspace select|config set)\b|xargs/;
const ABSOLUTE = /^(?:[/~]|[a-z]:\/)/i;

/** Never empty. Where a finding names nothing, its subject is the command itself. */
export function subjectsOf(finding: Finding, setting: CallSetting): Subject[] {
  return unmaskedSubjectsOf(finding, setting).map((subject) =>
    subject.isPath ? subject : { ...subject, exact: maskSecrets(subject.exact) },
  );
}

export function coversSubject({ target, isExact }: RuleScope, subject: Subject): boolean {
  if (target === null) return true;
  if (isExact) return target === subject.exact;
  const { names, place, isUsualPlace, isPath } = subject;
  if (isPath) {
    const glob = target.replace(/^\.\//, '').replace(/(?<=.)\/$/, '');
    const comparable = names.filter((name) => ABSOLUTE.test(name) === ABSOLUTE.test(glob));
    return comparable.some((name) => matchesGlob(glob, name) || matchesGlob(`${glob}/*`, name));
  }
  const fits = (glob: string): boolean => names.some((name) => matchesGlob(glob, name));
  if (target === place || (isUsualPlace && fits(target))) return true;
  const at = target.lastIndexOf('@');
  return at > 0 && place !== undefined && matchesGlob(target.slice(at + 1), place) && fits(target.slice(0, at));
}

/** The branch that a push would rewrite or delete, and its remote. */
export function pushedRefOf({ kind, name }: Target): { remote: string; branch: string } | undefined {
  const [, remote, branch] = (kind === 'resource' && /^git (?!commit |remote )(\S+) (\S+)$/.exec(name)) || [];
  return remote && branch ? { remote, branch } : undefined;
}

export function pathSubject(path: string, { workspace, home }: Places): Subject {
  const [folder] = workspace.folders.filter((open) => isWithin(path, open)).sort((a, b) => b.length - a.length);
  const names = [
    ...(folder === undefined ? [] : [below(folder, path) || '.']),
    ...(isWithin(path, home) ? [`~/${below(home, path)}`] : []),
    path,
  ];
  return { exact: names[0] ?? path, names, isUsualPlace: true, isPath: true, isStable: !UNRESOLVED.test(path) };
}

function unmaskedSubjectsOf(finding: Finding, setting: CallSetting): Subject[] {
  const { rule, segment, detail = '', site, destroys = [], within = [] } = finding;
  const { places } = setting;
  const holder = (wanted: Target['kind']): string | undefined => within.find(({ kind }) => kind === wanted)?.name;
  if (site !== undefined) return [commandSubject(finding, setting, site)];

  const [database, host = holder('host')] = holder('database')?.split('@') ?? [];
  const file = holder('path');
  if (database !== undefined) {
    const place = host ?? 'localhost';
    const port = PORT.exec(segment)?.[1];
    const exact = `${database}@${place}${port ? `:${port}` : ''}`;
    const isUsualPlace = isThisMachine(place);
    return [{ exact, names: [database], place, isUsualPlace, isStable: !UNRESOLVED.test(exact) }];
  }
  if (destroys.length > 0 && destroys.every(({ kind }) => kind === 'path'))
    return destroys.map(({ name }) => pathSubject(name, places));
  if (file !== undefined) return [pathSubject(file, places)];

  const shown = rule === 'secret-shown' ? /^shows ([^\s$]+)$/.exec(detail)?.[1] : undefined;
  if (shown !== undefined) {
    const path = ABSOLUTE.test(shown) ? shown.replace(/^~/, places.home) : `${places.workspace.root}/${shown}`;
    return [pathSubject(path, places)];
  }
  const refs = destroys.flatMap((target) => pushedRefOf(target) ?? []);
  if (refs.length === 0) return [commandSubject(finding, setting, host)];
  return refs.map(({ remote, branch }) => ({
    exact: remote === 'origin' ? branch : `${branch}@${remote}`,
    names: [branch, `${remote}/${branch}`],
    place: remote,
    isUsualPlace: remote === 'origin',
    isStable: branch !== 'HEAD' && !UNRESOLVED.test(remote + branch),
  }));
}

/** A resource's name leaves out options such as `--profile prod`, so only the command's own words name it exactly. */
function commandSubject(finding: Finding, { text, cwd, places }: CallSetting, place: string | undefined): Subject {
  const { segment, folder = cwd, destroys = [], within = [] } = finding;
  const named = [...destroys, ...within].filter(({ kind }) => kind !== 'host').map(({ name }) => name);
  const [before = ''] = text.split(segment, 1);
  const standsAlone = named.length > 0 && !SETS_THE_SCENE.test(before) && !/(?<!\|)\|\s*$/.test(before);
  const words = (standsAlone && finding.site === undefined ? segment : text).replace(/ 2>&1$/, '');
  const where = pathSubject(folder, places).exact;
  const exact = where === '.' ? words : `${words} (in ${where})`;
  // The same words take a different commit or stash each time.
  const takesHistory = named.some((name) => name.startsWith('git commit '));
  return {
    exact,
    names: [words, ...named],
    place,
    isUsualPlace: isThisMachine(place) || named.some((name) => name.includes(`/${place}/`)),
    isStable: !takesHistory && !UNRESOLVED.test([exact, ...named].join(' ')),
  };
}
