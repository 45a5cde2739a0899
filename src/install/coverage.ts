import { INSTALLABLE_AGENTS, labelOf } from '../agents/registry';
import type { SandboxState } from '../agents/shared/sandbox';
import type { CallContext } from '../core/call-context';
import type { CoverageLine } from '../core/sessions/coverage';
import { isOnServer } from '../core/databases';
import { isWithin } from '../core/places';
import { plural } from '../core/text';
import type { Governor } from '../governor/governor';
import { journalFaults, protectionAt } from '../governor/status';
import { describeDatabase, describeNotCovered } from '../governor/wording/notice-text';
import { failures, inspect, type Inspection } from './inspect';
import { sandboxOf } from './settings/switches';

type Line = Omit<CoverageLine, 'topic'>;
type Protection = Awaited<ReturnType<typeof protectionAt>>;

const WITHOUT_SANDBOX =
  'Outside the project, Belay checks and saves only what a call names. Only a sandbox stops what a test or a build does there.';

const BY_SANDBOX: Record<SandboxState['state'], Line['covered']> = {
  on: 'yes',
  leaky: 'partly',
  unknown: 'partly',
  off: 'no',
};

/**
 * What is and is not covered in the project at `folder`. It starts no agent, and contacts nothing.
 * Doctor passes its `inspections`, since it has checked more than the files.
 */
export async function coverageAt(
  governor: Governor,
  folder: string,
  inspections?: readonly Inspection[],
): Promise<CoverageLine[]> {
  const { home, editor } = governor;
  const [context, protection] = [await governor.contextAt(folder), await protectionAt(governor, folder)];
  const all = inspections ?? INSTALLABLE_AGENTS.map((agent) => inspect(agent, home, context.cwd, editor.view));
  const wanted = all.filter(({ isWanted }) => isWanted);
  const about = (topic: CoverageLine['topic'], lines: Line[]): CoverageLine[] =>
    lines.map((line) => ({ topic, ...line }));
  if (wanted.length === 0) return [];

  const failing = wanted.flatMap(({ agent, checks }) =>
    failures(checks)
      .slice(0, 1)
      .map(({ finding }): Line => ({ covered: 'no', text: `${labelOf(agent)} is not protected. ${finding}` })),
  );
  const { root } = context.places.workspace;
  const hasLooked =
    (await governor.stores.bestEffort((workspaces) => workspaces.existing()?.log.upkeep.has(root))) ?? false;
  const isProtected = failing.length < wanted.length;
  const machine = wanted.map(({ agent }): Line => {
    const { state, finding, remedy } = sandboxOf(agent, home, context.cwd);
    return { covered: BY_SANDBOX[state], text: [`${labelOf(agent)}:`, finding, remedy].filter(Boolean).join(' ') };
  });
  if (isProtected && machine.some(({ covered }) => covered !== 'yes'))
    machine.push({ covered: 'partly', text: WITHOUT_SANDBOX });
  return [
    ...about('folders', [...failing, ...(isProtected ? folderLines(governor, context, protection, hasLooked) : [])]),
    ...about('databases', isProtected ? databaseLines(context, protection, hasLooked) : []),
    ...about('machine', machine),
  ];
}

function folderLines(
  governor: Governor,
  { cwd, places }: CallContext,
  { notCovered }: Protection,
  hasLooked: boolean,
): Line[] {
  const [fault] = journalFaults(governor, cwd);
  if (fault !== undefined) return [{ covered: 'no', text: fault }];
  const { root, folders } = places.workspace;
  if (isWithin(places.home, root))
    return [
      { covered: 'no', text: `${root} is, or holds, your home, so Belay saves only what a command names there.` },
    ];
  const skipped = 'Installed packages, virtual environments and caches are left out.';
  const lines: Line[] = [{ covered: 'yes', text: `Belay can put back the files in ${folders.join(', ')}. ${skipped}` }];
  if (!hasLooked)
    lines.push({
      covered: 'partly',
      text: 'No agent has worked here yet, so Belay does not know whether anything is too large to save.',
    });
  const unsaved = notCovered.filter(({ path }) => !isOnServer(path));
  if (unsaved.length > 0)
    lines.push({
      covered: 'no',
      text: `Belay could not put back ${plural(unsaved.length, 'item')}, listed under "Not covered".`,
    });
  return lines;
}

function databaseLines(
  { policy, places }: CallContext,
  { databases, notCovered }: Protection,
  hasLooked: boolean,
): Line[] {
  if (!policy.databases.isOn)
    return [
      { covered: 'no', text: 'The policy switches copies of databases off. A SQLite file is still saved as a file.' },
    ];
  if (!hasLooked)
    return [{ covered: 'partly', text: "Belay looks for this project's databases when an agent first works here." }];
  const place = { workspace: places.workspace.root };
  const lines = [
    ...databases.map((database): Line => ({
      covered: database.isSlow ? 'partly' : 'yes',
      text: `${describeDatabase(database, place)}.`,
    })),
    ...notCovered.flatMap((item): Line[] =>
      isOnServer(item.path) ? [{ covered: 'no', text: `${describeNotCovered(item, place)}.` }] : [],
    ),
  ];
  return lines.length > 0
    ? lines
    : [{ covered: 'partly', text: 'Belay has found no database here. `databases` in the policy adds one.' }];
}
