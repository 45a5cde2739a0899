import { isAbsolute } from '../../core/analysis/paths';
import { databaseName, isOnServer } from '../../core/databases';
import { shortPath } from '../../core/loss-summary';
import { onOneLine } from '../../core/text';
import type { Reverted } from '../../workspace/revert/request';

/** One line of a preview. A `step` is taken unless it is unticked, a `replace` only if it is ticked, and a `note` only tells. */
export interface Row {
  role: 'step' | 'replace' | 'note';
  /** What a request's `keep` or `replace` calls it. */
  name: string;
  icon: string;
  label: string;
  description?: string;
  detail?: string;
}

/** All that a plan would do and leave, under headings. None is empty. */
export function sectionsOf(plan: Reverted): { heading: string; rows: Row[] }[] {
  const { workspace, restored, removed, git, databases, notes, failed } = plan;
  const plain = (text: string): string => onOneLine(text.replaceAll(`${workspace}/`, ''));
  const fileRow = (path: string, icon: string, description: string): Row => ({
    role: 'step',
    name: path,
    icon,
    label: shortPath(path, plan),
    description,
  });
  const files = [
    ...restored.map((path) => fileRow(path, 'discard', 'restore')),
    ...removed.map((path) => fileRow(path, 'trash', 'remove')),
  ];
  const stepsOf = (steps: Reverted['git'], icon: string): Row[] =>
    steps.map(({ name, sentence }) => ({ role: 'step', name, icon, label: plain(sentence) }));
  const [uncertain, told] = [new Set(plan.uncertain), new Set([...git, ...databases].map(({ sentence }) => sentence))];
  const left = failed.map(({ path, reason, canForce }): Row => {
    const label = isOnServer(path) ? databaseName(path, plan) : shortPath(path, plan);
    const about = { name: path, label, detail: `It stays, because ${plain(reason)}.` };
    if (canForce && (isAbsolute(path) || isOnServer(path)))
      return { ...about, role: 'replace', icon: 'warning', description: 'tick to take it back too' };
    return {
      ...about,
      role: 'note',
      icon: 'circle-slash',
      description: canForce ? `belay ${plan.kind} --force takes it back` : undefined,
    };
  });
  return [
    {
      heading: plan.kind === 'rewind' ? 'Changed by the agent' : 'Files',
      rows: files.filter(({ name }) => !uncertain.has(name)),
    },
    { heading: 'Changed while its commands ran: may be yours', rows: files.filter(({ name }) => uncertain.has(name)) },
    { heading: 'Git', rows: stepsOf(git, 'git-branch') },
    { heading: 'Databases', rows: stepsOf(databases, 'database') },
    { heading: 'Left as it is', rows: left.filter(({ role }) => role === 'replace') },
    { heading: 'Cannot be taken back here', rows: left.filter(({ role }) => role === 'note') },
    {
      heading: 'Notes',
      rows: notes
        .filter((note) => !told.has(note))
        .map((note): Row => ({ role: 'note', name: note, icon: 'info', label: plain(note) })),
    },
  ].filter(({ rows }) => rows.length > 0);
}

export function rowsOf(plan: Reverted): Row[] {
  return sectionsOf(plan).flatMap(({ rows }) => rows);
}

/** Whether the plan takes these very steps, and no others. */
export function doesJust(plan: Reverted, ticked: readonly Row[]): boolean {
  const steps = rowsOf(plan).filter(({ role }) => role === 'step');
  const labels = new Map(ticked.map(({ name, label }) => [name, label]));
  return steps.length === ticked.length && steps.every(({ name, label }) => labels.get(name) === label);
}
