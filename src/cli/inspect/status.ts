import type { Command } from 'commander';
import { labelOf } from '../../agents/registry';
import { MEANING_OF, shortLevel } from '../../core/arbiter/levels';
import { CATEGORIES } from '../../core/category';
import { describeEnd, describeScope } from '../../core/grants/grant';
import { onOneLine, plural } from '../../core/text';
import { localTime, timeLeft } from '../../core/time';
import { listWaiting } from '../../governor/grants/grant-store';
import { askedLine } from '../../governor/wording/question-text';
import { Phone } from '../../host/phone/phone';
import { Presence } from '../../host/presence';
import { hasLiveEntry } from '../../install/inspect';
import type { AskedCall } from '../../ledger/grants';
import { liveHosts, passedOverHosts, type HostCard } from '../../host/registry';
import { describeProtection } from '../../governor/wording/notice-text';
import { isProtected, protectionAt, statusAt, type AgentStatus, type Status } from '../../governor/status';
import { existingFolder, report, withGovernor, type JsonOption } from '../common';

export function addStatus(program: Command): void {
  program
    .command('status')
    .summary('Show what is waiting, lost or not covered here.')
    .description('Show what is waiting, refused, lost or not covered in this workspace, and where each agent stands.')
    .option('--cwd <dir>', 'A folder of the workspace.', existingFolder)
    .option('--verbose', "Show each agent's level and trust for every kind of call.")
    .option('--json', 'Write the status as JSON.')
    .action((options: JsonOption & { cwd?: string; verbose?: boolean }) =>
      withGovernor(async (governor) => {
        const protection = await protectionAt(governor, options.cwd ?? '.');
        const status = await statusAt(governor, options.cwd ?? '.');
        status.faults.push(...passedOverHosts(governor.home));
        const hosts = liveHosts(governor.home).map(({ pid, asksIn, folders, isBackground }) => ({
          pid,
          asksIn,
          folders,
          isBackground,
        }));
        const phone = new Phone(governor).isPaired;
        const waiting = phone || hosts.some(({ asksIn }) => asksIn !== 'none') ? listWaiting(governor.stores) : [];
        const away = new Presence(governor.home.folder).isAway;
        const isLive = (agent: string): boolean => hasLiveEntry(agent, governor.home, status.workspace);
        const news = [...describeConnection(status, isLive), ...describeAsking(status, waiting, away)];
        report(options, { ...status, ...protection, hosts, phone, waiting, away }, () =>
          [
            describe(status, hosts, phone, news),
            ...status.agents.flatMap((agent) => [
              describeAgent(agent),
              ...(options.verbose ? describeTrust(agent) : []),
            ]),
            ...describeProtection(protection, status.workspace),
            ...describeRefused(status),
          ].join('\n'),
        );
      }),
    );
}

function describe(
  { workspace, profile, allFrozen, faults }: Status,
  hosts: Pick<HostCard, 'pid' | 'asksIn' | 'isBackground'>[],
  hasPhone: boolean,
  news: string[],
): string {
  const background = hasPhone ? 'background' : 'background, which cannot ask you';
  const none = hasPhone
    ? 'none'
    : 'none, so what needs a person is refused. Open VS Code with Belay, or run `belay serve`.';
  const running = hosts.map(
    ({ pid, asksIn, isBackground }) =>
      `${isBackground ? background : asksIn === 'none' ? 'no terminal' : asksIn} (pid ${pid})`,
  );
  return [
    `Workspace: ${workspace}`,
    `Profile: ${profile}`,
    `Hosts: ${running.join(', ') || none}`,
    ...(hasPhone ? ['Phone: paired, so requests go there too.'] : []),
    ...faults.map((fault) => `Fault: ${fault}`),
    ...(allFrozen ? ['Every agent that you have not unfrozen by name is frozen. `belay unfreeze` lifts that.'] : []),
    ...news,
  ].join('\n');
}

function describeConnection({ agents }: Status, isLive: (agent: string) => boolean): string[] {
  const lines = agents.flatMap(({ agent, hook, lastSeen }) => {
    if (hook === 'removed') return `${labelOf(agent)} is not protected: its hook was removed.`;
    if (hook === 'installed' && !isLive(agent)) return `${labelOf(agent)} is not protected. \`belay doctor\` says why.`;
    const isNew = hook === 'installed' && lastSeen === null;
    return isNew ? `${labelOf(agent)} is protected. Belay will show its calls from its next session.` : [];
  });
  return agents.some(isProtected)
    ? lines
    : [...lines, 'Not connected: no agent has the hook. Run `belay install claude`.'];
}

function describeAsking({ agents, grants }: Status, waiting: AskedCall[], isAway: boolean): string[] {
  const now = Date.now();
  return [
    ...(isAway
      ? ['Away: a question went unanswered, so others are refused until you send a prompt or use the editor.']
      : []),
    ...agents.flatMap(({ agent, probations }) =>
      probations.map(
        ({ workspace, until }) =>
          `Probation: ${agent}, in sessions that began in ${workspace}, for another ${timeLeft(until, now)}.`,
      ),
    ),
    ...grants.map(
      (grant) =>
        `${grant.kind === 'pause' ? 'Paused' : `Grant ${grant.id}`}: ${onOneLine(describeScope(grant))}, ${describeEnd(grant, now)}.`,
    ),
    ...list('Waiting for you:', waiting.map(askedLine)),
  ];
}

/** These are of every workspace, so they come last. */
function describeRefused({ refused }: Status): string[] {
  const lines = list('Refused for want of a person (`belay review` goes through them):', refused.map(askedLine));
  return lines.length === 0 ? [] : ['', ...lines];
}

function list(heading: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : [heading, ...lines.map((line) => `  ${line}`)];
}

function describeAgent({ agent, level, frozen, frozenSessions, cap, lastSeen }: AgentStatus): string {
  const facts = [
    frozen ? 'frozen' : `at ${shortLevel(level)}, where an ordinary command ${MEANING_OF[level]}`,
    cap && `capped at ${shortLevel(cap)}`,
    frozenSessions > 0 && plural(frozenSessions, 'frozen session'),
    lastSeen ? `last called in at ${localTime(lastSeen)}` : 'never called in',
  ];
  return `${agent}: ${facts.filter(Boolean).join('; ')}.`;
}

function describeTrust({ categories }: AgentStatus): string[] {
  return CATEGORIES.map((name) => {
    const category = categories[name];
    return `  ${name.padEnd(18)}  ${shortLevel(category.level)}  trust ${category.trust.toFixed(2)}`;
  });
}
