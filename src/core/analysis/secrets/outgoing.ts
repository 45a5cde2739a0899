import { envSecretsIn } from '../../secrets/known';
import { leaksIn } from '../../secrets/leaks';
import { locate } from '../files/locate';
import { readFile, sendOut } from '../files/reading';
import type { Options } from '../options';
import type { AnalysisScope } from '../scope';
import { display, isKnown } from '../values';

/** Reports any secret in text that is published, whether it comes from a secret's usual place or is spelled out. */
function publish(scope: AnalysisScope, text: string, destination: string): void {
  sendOut(scope, text, destination);
  if (text.trim() === '' || scope.site) return;
  const known = envSecretsIn(scope.run.context.disk, [scope.places.workspace.root]);
  const [leak] = leaksIn(display(text), known);
  if (leak) scope.match('secret-sent', { detail: `sends ${leak.what} to ${destination}`, beyondUndo: true });
}

/** What a code host's tool would post: a gist or a snippet, or the text of an issue, a pull request or a release. */
export function checkPosted(scope: AnalysisScope, options: Options): void {
  const [noun = '', verb = '', ...rest] = options.operands;
  if (noun === 'repo' && options.has('--push')) notePush(scope.in(options.value('--source')), undefined, ['HEAD']);
  if (
    !/^(?:gist|snippet|release|issue|pr|mr)$/.test(noun) ||
    !/^(?:create|new|edit|update|upload|comment|note|review)$/.test(verb)
  )
    return;
  // Here -F names a file, though for `gh api` it gives a field.
  const bodies = noun === 'gist' ? options.values('--add') : options.values('--body-file', '--raw-field');
  const files = [...(/^(?:gist|snippet|release)$/.test(noun) ? rest : []), ...bodies];
  const typed = options.values('--title', '--body', '--message', '--notes');
  const text = [scope.input ?? '', ...typed, ...files.map((file) => readFile(scope, file, true))].join('\n');
  publish(scope, text, noun === 'issue' ? 'an issue' : `a ${noun.replace(/^[pm]r$/, 'pull request')}`);
}

/** Leaves it to git to say what the commits hold. `sources` are revisions, or `--branches` and `--tags`. */
export function notePush(scope: AnalysisScope, remote: string | undefined, sources: readonly string[]): void {
  const { path: folder, where } = locate(scope, '.', true);
  if (where !== 'local' || !isKnown(folder) || sources.length === 0) return;
  const { branch, committed } = scope.run.gitStates.get(scope.cwd) ?? {};
  // A branch that this action makes is not there to be asked about yet.
  const revisions = sources.flatMap((source) =>
    isKnown(source) ? [source, ...(source === branch ? ['HEAD'] : [])] : 'HEAD',
  );
  if (branch !== undefined && isKnown(branch) && !branch.startsWith('-') && sources.includes('HEAD'))
    revisions.push(branch);
  scope.run.outgoing.push({
    folder,
    segment: scope.segment,
    remote: display(remote ?? 'the remote').replace(/\/\/[^/]*@/, '//'),
    revisions,
    ...(committed && { committed, written: scope.run.disk.plannedFiles() }),
  });
}
