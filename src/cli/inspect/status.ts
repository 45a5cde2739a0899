import type { Command } from 'commander';
import { shortLevel } from '../../core/arbiter/levels';
import { CATEGORIES } from '../../core/category';
import { plural } from '../../core/text';
import { describeProtection } from '../../governor/notice-text';
import { protectionAt, statusAt, type AgentStatus, type Status } from '../../governor/status';
import { liveHosts, type HostCard } from '../../host/registry';
import { existingFolder, report, withGovernor, type JsonOption } from '../common';

export function addStatus(program: Command): void {
  program
    .command('status')
    .description('show the running hosts, and where each agent stands in this workspace')
    .option('--cwd <dir>', 'a folder of the workspace', existingFolder)
    .option('--json', 'write the status as JSON')
    .action((options: JsonOption & { cwd?: string }) =>
      withGovernor(async (governor) => {
        const protection = await protectionAt(governor, options.cwd ?? '.');
        const status = await statusAt(governor, options.cwd ?? '.');
        const hosts = liveHosts(governor.home).map(({ pid, asksIn, folders, isBackground }) => ({
          pid,
          asksIn,
          folders,
          isBackground,
        }));
        report(options, { ...status, ...protection, hosts }, () =>
          [describe(status, hosts), ...describeProtection(protection, status.workspace)].join('\n'),
        );
      }),
    );
}

function describe(
  { workspace, profile, allFrozen, agents, faults }: Status,
  hosts: Pick<HostCard, 'pid' | 'asksIn' | 'isBackground'>[],
): string {
  const running = hosts.map(
    ({ pid, asksIn, isBackground }) =>
      `${isBackground ? 'background, which cannot ask you' : asksIn === 'none' ? 'no terminal' : asksIn} (pid ${pid})`,
  );
  return [
    `Workspace: ${workspace}`,
    `Profile: ${profile}`,
    `Hosts: ${running.join(', ') || 'none, so what needs a person is refused. Open VS Code with Belay, or run `belay serve`.'}`,
    ...faults.map((fault) => `Fault: ${fault}`),
    ...(allFrozen ? ['Every agent is frozen until it is restored.'] : []),
    ...(agents.some(({ lastSeen }) => lastSeen)
      ? []
      : ['Not connected: no hook has called in. Run `belay install claude`.']),
    ...agents.flatMap(describeAgent),
  ].join('\n');
}

function describeAgent({ agent, level, frozen, frozenSessions, cap, lastSeen, categories }: AgentStatus): string[] {
  const facts = [
    frozen ? 'frozen' : level,
    cap && `capped at ${shortLevel(cap)}`,
    frozenSessions > 0 && plural(frozenSessions, 'frozen session'),
    lastSeen ? `last called in ${lastSeen}` : 'never called in',
  ];
  const rows = CATEGORIES.map((name) => {
    const category = categories[name];
    return `  ${name.padEnd(18)}  ${shortLevel(category.level)}  trust ${category.trust.toFixed(2)}`;
  });
  return ['', `${agent}: ${facts.filter(Boolean).join(', ')}`, ...rows];
}
