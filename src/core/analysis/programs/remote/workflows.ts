import { fieldsOf, recordsOf, type Fields } from '../../../record';
import { yamlIn } from '../../data/yaml';
import { findUpwards } from '../../files/locate';
import { childOf, nameOf } from '../../paths';
import { LIMITS } from '../../run';
import type { AnalysisScope } from '../../scope';

const MAX_WORKFLOWS = 50;
const PUBLISHING_ACTION = /publish(?!-(?:unit-)?test)|gh-release|release-action|goreleaser|semantic-release/;

/** Whether the project's workflow, named by its file or its title, has a step that publishes on every run. */
export function workflowPublishes(scope: AnalysisScope, name: string): boolean {
  const folder = findUpwards(scope, ['.github/workflows']);
  if (folder === undefined) return false;
  const files = scope.run.disk.list(folder);
  const candidates = files.includes(nameOf(name)) ? [nameOf(name)] : files.slice(0, MAX_WORKFLOWS);
  const always = (entry: Fields): boolean => entry.if === undefined;
  return candidates.some((file) => {
    const text = scope.run.disk.readText(childOf(folder, file), LIMITS.scriptBytes) ?? '';
    const title = /^\uFEFF?name: *["']?([^"'\r\n]*)/m.exec(text)?.[1]?.trim();
    if (file !== nameOf(name) && title?.toLowerCase() !== name.toLowerCase()) return false;
    const jobs = recordsOf(Object.values(fieldsOf(yamlIn(scope, file, text).jobs))).filter(always);
    return jobs.flatMap(({ steps }) => recordsOf(steps).filter(always)).some((step) => publishes(scope, step));
  });
}

function publishes(scope: AnalysisScope, { uses, run }: Fields): boolean {
  if (typeof run !== 'string') return typeof uses === 'string' && PUBLISHING_ACTION.test(uses);
  if (!/publish|release|upload|push|deploy/.test(run)) return false;
  const script = run.replace(/\$\{\{.*?\}\}/g, 'x');
  const { matches } = scope.with({ inScript: true }).trial((inner) => inner.runCode('bash', script));
  return matches.some(({ rule }) => rule === 'publish');
}
