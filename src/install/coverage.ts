import { INSTALLABLE_AGENTS, labelOf } from '../agents/registry';
import type { SandboxState } from '../agents/shared/sandbox';
import type { CallContext } from '../core/call-context';
import type { CoverageLine } from '../core/sessions/coverage';
import { isWithin } from '../core/places';
import { plural } from '../core/text';
import type { Governor } from '../governor/governor';
import { journalFaults, protectionAt } from '../governor/status';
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
  const isProtected = failing.length < wanted.length;
  const machine = wanted.map(({ agent }): Line => {
    const { state, finding, remedy } = sandboxOf(agent, home, context.cwd);
    return { covered: BY_SANDBOX[state], text: [`${labelOf(agent)}:`, finding, remedy].filter(Boolean).join(' ') };
  });
  if (isProtected && machine.some(({ covered }) => covered !== 'yes'))
    machine.push({ covered: 'partly', text: WITHOUT_SANDBOX });
  return [
    ...about('folders', [...failing, ...(isProtected ? await folderLines(governor, context, protection) : [])]),
    ...about('databases', isProtected ? databaseLines() : []),
    ...about('machine', machine),
  ];
}

async function folderLines(
  governor: Governor,
  { cwd, places }: CallContext,
  { notCovered }: Protection,
): Promise<Line[]> {
  const [fault] = journalFaults(governor, cwd);
  if (fault !== undefined) return [{ covered: 'no', text: fault }];
  const { root, folders } = places.workspace;
  if (isWithin(places.home, root))
    return [
      { covered: 'no', text: `${root} is, or holds, your home, so Belay saves only what a command names there.` },
    ];
  const hasLooked = await governor.stores.bestEffort((workspaces) => workspaces.existing()?.log.upkeep.has(root));
  const skipped = 'Installed packages, virtual environments and caches are left out.';
  const lines: Line[] = [{ covered: 'yes', text: `Belay can put back the files in ${folders.join(', ')}. ${skipped}` }];
  if (!hasLooked)
    lines.push({
      covered: 'partly',
      text: 'No agent has worked here yet, so Belay does not know whether anything is too large to save.',
    });
  if (notCovered.length > 0)
    lines.push({
      covered: 'no',
      text: `Belay could not put back ${plural(notCovered.length, 'item')}, listed under "Not covered".`,
    });
  return lines;
}

function databaseLines(): Line[] {
  return [
    { covered: 'yes', text: 'A SQLite file in the project is saved like any other file.' },
    {
      covered: 'no',
      text: 'Belay has no copy of a database on a server. It only asks before a command that it can read destroys one.',
    },
  ];
}
