import type { Command } from 'commander';
import { describeAnswer, type Answer } from '../../core/answer';
import { databaseName, describeTable, type TableChange } from '../../core/databases';
import { titleOfTurn } from '../../core/sessions/timeline';
import { onOneLine, plural, truncate } from '../../core/text';
import { localTime } from '../../core/time';
import type { Governor } from '../../governor/governor';
import type { ReportedSession, ReportedTurn } from '../../governor/sessions/report';
import { existingFolder, moment, report, withGovernor, workspaceOf, type JsonOption } from '../common';

interface ReportOptions extends JsonOption {
  since?: number;
  all?: boolean;
  cwd?: string;
}

const SESSIONS_FOR_A_PERSON = 10;
const MAX_LINES = 20;
const MAX_ACTION = 120;

export function addReport(program: Command): void {
  program
    .command('report')
    .description('Show what each session changed, turn by turn.')
    .option('--since <time>', 'Only the turns since then, such as 8h or 2026-03-01.', moment)
    .option('--all', 'The sessions of every workspace.')
    .option('--cwd <dir>', 'A folder of the workspace.', existingFolder)
    .option('--json', 'Write the sessions as JSON.')
    .action((options: ReportOptions) => withGovernor((governor) => reportSessions(governor, options)));
}

async function reportSessions(governor: Governor, options: ReportOptions): Promise<void> {
  const { since = 0, all, cwd = '.', json } = options;
  const { SessionHistory } = await import('../../governor/sessions/history');
  const { reportSession } = await import('../../governor/sessions/report');
  const workspace = all ? undefined : await workspaceOf(governor, cwd);
  const history = new SessionHistory(governor.home.folder);
  try {
    const found = history.sessions(workspace).filter(({ latest }) => latest >= since);
    const shown = json || since > 0 ? found : found.slice(0, SESSIONS_FOR_A_PERSON);
    const sessions = shown
      .sort((a, b) => a.started - b.started)
      .map((session) => reportSession(history, session, since))
      .filter(({ turns }) => turns.length > 0);
    report(options, { sessions }, () => {
      const where = `${workspace === undefined ? '' : ` in ${onOneLine(workspace)}`}${since > 0 ? ' in that time' : ''}`;
      if (sessions.length === 0) return `No agent has worked${where}.`;
      const earlier = found.length - shown.length;
      return [
        ...(earlier > 0
          ? [`This leaves out ${plural(earlier, 'earlier session')}. Pass --since to go further back.`]
          : []),
        ...sessions.map(describeSession),
        '`belay rewind ID` takes back a turn or a call, and all that its session did after it.',
      ].join('\n\n');
    });
  } finally {
    history.close();
  }
}

function describeSession({ id, agent, workspace, turns }: ReportedSession): string {
  return [`${agent} in ${workspace}, session ${id}`, ...turns.flatMap(describeTurn)].map(onOneLine).join('\n');
}

function inDatabase(id: string, table: TableChange): string {
  return `${databaseName(id, { workspace: '/' })}, ${describeTable(table)}`;
}

function describeTurn(turn: ReportedTurn): string[] {
  const { id, started, calls, questions, rewound, changes, points, tables, betweenCalls, losses, refused } = turn;
  const facts = [plural(calls, 'call'), questions > 0 && plural(questions, 'question'), rewound && 'rewound'];
  const list = <Item>(items: Item[], line: (item: Item) => [string, string]): string[] => [
    ...items
      .slice(0, MAX_LINES)
      .map(line)
      .map(([label, text]) => `    ${label.padEnd(9)}${text}`),
    ...(items.length > MAX_LINES ? [`    and ${plural(items.length - MAX_LINES, 'other')}, which --json lists`] : []),
  ];
  return [
    `  ${id}  ${localTime(started)}  ${titleOfTurn(turn)}  [${facts.filter(Boolean).join(', ')}]`,
    // What a test run wrote must not crowd out what the agent named.
    ...list(
      changes.toSorted((a, b) => Number(a.uncertain) - Number(b.uncertain)),
      ({ kind, path, from, uncertain }) => [
        kind,
        `${from === undefined ? path : `${from} -> ${path}`}${uncertain ? '  [uncertain]' : ''}`,
      ],
    ),
    ...list(points.length > 1 ? points : [], ({ id: call, action, files }) => [
      'call',
      `${call}  ${truncate(action, MAX_ACTION)}  [${plural(files, 'file')}]`,
    ]),
    ...list(tables, (table) => ['table', inDatabase(table.database, table)]),
    ...list(betweenCalls, ({ path, how }) => [how, `${path}  [between calls, and may be your doing]`]),
    ...list(losses, ({ path, table, state, id: loss }) => [
      'lost',
      `${table ? inDatabase(path, table) : path}  [${state === 'open' ? `belay undo ${loss}` : state}]`,
    ]),
    ...list(refused, ({ action, rule, answer }) => [
      'refused',
      `${truncate(action, MAX_ACTION)}  [${rule}${answer ? `, ${describeAnswer({ kind: answer } as Answer)}` : ''}]`,
    ]),
  ];
}
