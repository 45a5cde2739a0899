import type { Protection } from '../../workspace/workspaces';
import { describeNotCovered } from '../../workspace/revert/revert-text';
import { LOSS_MARKER, NOTE_MARKER, REWIND_MARKER } from '../../agents/notice-markers';
import type { GoneOutside, Notice, RecordedLoss } from '../../core/loss';
import { listLost, shortPath } from '../../core/loss-summary';
import { onOneLine, plural, truncate } from '../../core/text';
import { localTime } from '../../core/time';

// Text for a model states facts and remedies. It gives no orders, which a model may take for an injection.

export { describeNotCovered };

const MAX_NAMES = 15;
const MAX_ACTION = 80;

/** `belay` is the text that runs Belay's command line in the agent's shell. */
export function noticesForModel(notices: readonly Notice[], belay: string): string {
  return notices.map((notice) => noticeForModel(notice, belay)).join('\n\n');
}

function noticeForModel(notice: Notice, belay: string): string {
  switch (notice.kind) {
    case 'loss':
      return lossForModel(notice.loss, belay);
    case 'rewind':
      return rewindForModel(notice);
    case 'between-calls':
      return `${NOTE_MARKER}Work went between calls, while the program that ${quoted(notice.description)} started may still have been running: ${listLost(notice.items, notice, MAX_NAMES)}. It may be the person's doing. It is listed in their report.`;
    case 'deleted-committed': {
      const names = notice.paths.slice(0, MAX_NAMES).map((path) => shortPath(path, notice));
      return `${NOTE_MARKER}${plural(notice.count, 'committed file')} went while ${quoted(notice.description)} ran: ${names.join(', ')}${notice.count > names.length ? ', and more' : ''}. Git still has them, and \`git restore\` brings them back. If that change was meant, nothing needs doing.`;
    }
    case 'outside':
      return `${LOSS_MARKER}${describeGoneOutside(notice)} The person is told too.`;
    case 'fault':
      return `${NOTE_MARKER}${onOneLine(notice.text)}. Until that is fixed, Belay may not be able to tell or restore what a call destroys. The person is told too.`;
  }
}

/** Nothing if only the session's own work was lost. */
export function noticesForPerson(notices: readonly Notice[], belay: string): string | undefined {
  const losses = notices.flatMap((notice) => (notice.kind === 'loss' && !notice.loss.isOwnWork ? [notice.loss] : []));
  const sentences = losses.map(
    (loss) => `Belay: ${describeLoss(loss)}${isRestorable(loss) ? ` \`${belay} undo ${loss.id}\` restores it.` : ''}`,
  );
  const faults = notices.flatMap((notice) => (notice.kind === 'fault' ? `Belay: ${onOneLine(notice.text)}.` : []));
  const outside = notices.flatMap((notice) =>
    notice.kind === 'outside' ? `Belay: ${describeGoneOutside(notice)}` : [],
  );
  return [...sentences, ...outside, ...faults].join('\n') || undefined;
}

/** Such as: `make clean` destroyed data/app.db (deleted). */
export function describeLoss(loss: RecordedLoss, most = 3): string {
  const unsaved = loss.items.filter((item) => item.unsaved).length;
  const gap =
    unsaved === 0 ? '' : ` Belay has no copy of ${unsaved === loss.items.length ? 'it' : `${unsaved} of them`}.`;
  const [call, lost] = [quoted(loss.description), listLost(mostValuedFirst(loss), loss, most)];
  return `${isNamed(loss) ? `${call} destroyed ${lost}` : `Work went ${whileOf(loss)} ${call} ran: ${lost}`}.${gap}`;
}

function describeGoneOutside({ description, paths, emptied, holdsWorkspace }: GoneOutside): string {
  const shown = (path: string): string => `${onOneLine(path)}${emptied.includes(path) ? ' (emptied)' : ''}`;
  const names = `${paths.slice(0, MAX_NAMES).map(shown).join(', ')}${paths.length > MAX_NAMES ? ', and more' : ''}`;
  const kept = holdsWorkspace ? ', apart from what it saved while agents worked there' : '';
  return `${plural(paths.length, 'folder')} outside the workspace went while ${quoted(description)} may have been running: ${names}. Belay has no copy${kept}.`;
}

function whileOf({ items }: RecordedLoss): string {
  return items.some(({ isLate }) => isLate) ? 'around the time that' : 'while';
}

/** Otherwise all that is known is that the call was running. */
function isNamed({ items }: RecordedLoss): boolean {
  return items.every(({ evidence }) => evidence === 'named');
}

export function isRestorable({ items }: RecordedLoss): boolean {
  return items.some(({ unsaved }) => unsaved === undefined);
}

/** The hook carries out exactly this command for the model. */
export function undoCommand(belay: string, id: string): string {
  return `${belay} undo ${id}`;
}

function lossForModel(loss: RecordedLoss, belay: string): string {
  const whose = loss.isOwnWork ? 'that this session wrote' : "that is not this session's own";
  const copiedAt = loss.items.find((item) => item.copiedAt !== undefined)?.copiedAt;
  const what = loss.items.some(({ table }) => table) ? 'it back as it was' : 'the files back as they were';
  const when = copiedAt === undefined ? 'before that call' : `in the latest copy, of ${localTime(copiedAt)}`;
  const unsaved = loss.items.filter((item) => item.unsaved).slice(0, MAX_NAMES);
  return [
    `${LOSS_MARKER}${isNamed(loss) ? `The call ${quoted(loss.description)} destroyed work ${whose}` : `Work ${whose} went ${whileOf(loss)} the call ${quoted(loss.description)} ran`}, and git cannot bring it back: ${listLost(mostValuedFirst(loss), loss, MAX_NAMES)}.`,
    ...unsaved.map(({ path, unsaved: why }) => `There is no copy of ${shortPath(path, loss)}, because ${why ?? ''}.`),
    isRestorable(loss) &&
      `Belay saved ${unsaved.length > 0 ? 'the rest' : 'it'} beforehand. This command puts ${what} ${when}, and needs no approval: \`${undoCommand(belay, loss.id)}\``,
    loss.isOwnWork ? 'If that change was meant, nothing needs doing.' : 'The person is told too.',
  ]
    .filter(Boolean)
    .join(' ');
}

function rewindForModel(notice: Extract<Notice, { kind: 'rewind' }>): string {
  const { from, paths, notes } = notice;
  const names = paths.slice(0, 2 * MAX_NAMES).map((path) => shortPath(path, notice));
  const more = paths.length > names.length ? `, and ${plural(paths.length - names.length, 'other')} or more` : '';
  return [
    `${REWIND_MARKER}The person rewound this session's work to before ${quoted(from)}, so the conversation since then no longer describes the files.`,
    ...(names.length > 0 ? [`These were put back or removed: ${names.join(', ')}${more}.`] : []),
    ...notes.map(onOneLine),
  ].join(' ');
}

/** What cannot be restored comes first, and then what is not the agent's own. */
function mostValuedFirst({ items }: RecordedLoss): RecordedLoss['items'] {
  const rank = ({ unsaved, owner }: (typeof items)[number]): number => Number(!unsaved) * 2 + Number(owner === 'agent');
  return items.toSorted((a, b) => rank(a) - rank(b));
}

function quoted(text: string): string {
  return `"${truncate(onOneLine(text), MAX_ACTION)}"`;
}

/** Lines for `status` and `doctor`. */
export function describeProtection(
  { losses = [], notCovered = [], databases = [] }: Partial<Protection>,
  workspace: string,
): string[] {
  const section = <Item>(heading: string, items: readonly Item[], line: (item: Item) => string): string[] =>
    items.length === 0
      ? []
      : [
          '',
          heading,
          ...items.slice(0, MAX_NAMES).map((item) => `  ${line(item)}`),
          ...(items.length > MAX_NAMES ? [`  and ${items.length - MAX_NAMES} more`] : []),
        ];
  return [
    ...section(
      'Lost, and not yet restored. `belay undo ID` restores one, and `belay undo --dismiss ID` hides it:',
      losses,
      (loss) => `${loss.id}  ${describeLoss(loss)}`,
    ),
    ...section('Databases that Belay can restore:', databases, (database) => describeDatabase(database, { workspace })),
    ...section('Not covered, so Belay could not put these back:', notCovered, (item) =>
      describeNotCovered(item, { workspace }),
    ),
  ];
}

export function describeDatabase(
  { id, tables, rows, isSlow, copiedAt }: Protection['databases'][number],
  place: { workspace: string },
): string {
  const age = isSlow ? `, copied once a turn, last at ${localTime(copiedAt)}` : '';
  return `${shortPath(id, place)}: ${plural(tables, 'table')}, ${plural(rows, 'row')}${age}`;
}
