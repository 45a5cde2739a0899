import type { Match } from '../../rules/rule';
import type { AnalysisContext } from '../context';
import { Run } from '../run';
import { AnalysisScope, type Readers } from '../scope';
import { checkGuarded } from './guarded';

const NO_READERS: Readers = { program: () => undefined, code: () => undefined };

/**
 * The rules that a change to these paths breaks, one match for each. It is for the paths that only git or an archive's
 * listing can name, after analysis has ended.
 */
export function guardsBrokenBy(paths: readonly string[], segment: string, context: AnalysisContext): Match[] {
  const scope = new AnalysisScope(new Run(segment, context), NO_READERS);
  for (const path of paths) checkGuarded(scope, path, { recursive: context.disk.kindOf(path) === 'folder' });
  const byRule = new Map<string, Match>();
  for (const match of scope.run.result().matches) {
    const first = byRule.get(match.rule) ?? { ...match, destroys: [] };
    byRule.set(match.rule, { ...first, destroys: [...(first.destroys ?? []), ...(match.destroys ?? [])] });
  }
  return [...byRule.values()];
}
