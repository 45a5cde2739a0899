// A first cut that knows only file writes, `git reset --hard` and `rm`. The full analysis replaces this whole file.
import { posix } from 'node:path';
import type { Action } from '../action';
import type { Analysis, Effect } from '../effect';

export function analyse(action: Action, { cwd }: { cwd: string }): Analysis {
  const nothing = { effects: [], matches: [], resources: [] };
  if (action.kind === 'write') {
    const kind = action.mode === 'edit' ? 'edit' : 'overwrite';
    const path = posix.resolve(cwd, action.path);
    return { ...nothing, category: 'FileWrite', effects: [{ kind, path, segment: action.path }] };
  }
  if (action.kind !== 'shell') return { ...nothing, category: 'ReadOnly' };
  const effects = action.command.split(/\s*(?:&&|;|\n)\s*/).flatMap((segment): Effect[] => {
    if (segment.startsWith('git reset --hard')) return [{ kind: 'git-discard', folder: cwd, source: 'HEAD', segment }];
    const [program, ...words] = segment.split(' ');
    const paths = program === 'rm' ? words.filter((word) => !word.startsWith('-')) : [];
    return paths.map((path) => ({ kind: 'delete', path: posix.resolve(cwd, path), recursive: true, segment }));
  });
  return { ...nothing, category: 'ProcessExec', effects };
}
