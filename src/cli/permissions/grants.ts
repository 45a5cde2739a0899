import { InvalidArgumentError, Option, type Command } from 'commander';
import { obstacleToGrant } from '../../core/grants/cover';
import { describeEnd, describeScope, MAX_PAUSE, type Grant, type GrantTerms } from '../../core/grants/grant';
import { onOneLine, plural } from '../../core/text';
import type { Governor } from '../../governor/governor';
import { describeRemaining, listAllGrants, revoke } from '../../governor/grants/all-grants';
import { listGrants } from '../../governor/grants/grant-store';
import { PendingGrant } from '../../governor/grants/pending-grant';
import { describeTerms } from '../../governor/wording/question-text';
import { duration, existingFolder, report, withGovernor, type JsonOption } from '../common';
import { askForCode, withTerminal } from './confirm';

interface HereOptions extends JsonOption {
  cwd?: string;
}

interface AllowOptions extends HereOptions {
  target?: string;
  for?: number;
  list?: boolean;
  all?: boolean;
}

const MAX_TARGET = 1000;

export function addGrants(program: Command): void {
  const here = (name: string): Command =>
    program
      .command(name)
      .option('--cwd <dir>', 'A folder of the repository.', existingFolder)
      .option('--json', 'Write the result as JSON.');

  here('allow')
    .summary('Stop asking about one rule in this repository.')
    .description('Stop asking about one rule in this repository, once you type a confirmation code.')
    .argument('[rule]', "The rule's id, such as force-push.")
    .option('--target <glob>', 'Only this branch, path, or database@host. The default is any target.', target)
    .option('--for <duration>', 'How long, such as 8h. The default is until you revoke it.', duration)
    .addOption(new Option('--list', "Show this repository's grants instead.").conflicts(['target', 'for']))
    .option('--all', "With --list, show every repository's.")
    .action((rule: string | undefined, options: AllowOptions, command: Command) =>
      withGovernor(async (governor) => {
        if ((rule === undefined) !== Boolean(options.list))
          command.error(
            'error: Give either a rule or --list. `belay log --stopped` names the rules that stopped calls.',
          );
        const { places, policy } = await governor.contextAt(options.cwd ?? '.');
        const workspace = places.workspace.root;
        if (rule === undefined) return list(governor, workspace, options);
        const obstacle = obstacleToGrant(rule, policy);
        if (obstacle) command.error(`error: ${onOneLine(rule)} cannot be granted, because ${obstacle}.`);
        const terms = { rule, target: options.target ?? null, workspace, lasts: options.for ?? null };
        await grant(governor, { kind: 'rule', ...terms }, options, command);
      }),
    );

  program
    .command('revoke')
    .description('End a grant, a pause, an approved retry, a remembered click or a disposable target.')
    .argument('<id>', "The grant's id, from `belay allow --list`.")
    .option('--json', 'Write the result as JSON.')
    .action((id: string, options: JsonOption) =>
      withGovernor((governor) => {
        const [revoked] = revoke(governor.stores, (known) => known.id === id.toLowerCase());
        if (!revoked) throw new Error(`No grant in force has the id ${id}. \`belay allow --list --all\` shows them.`);
        const ended = `The grant of ${describeScope(revoked)} has ended. ${describeRemaining(governor.stores, revoked)}`;
        report(options, { revoked }, () => onOneLine(ended.trim()));
      }),
    );

  here('pause')
    .summary('Stop asking in this repository for a while.')
    .description('Stop asking in this repository for a while, once you type a confirmation code.')
    .argument('<duration>', 'A time such as 30m, and at most 8h.', pauseDuration)
    .action((lasts: number, options: HereOptions, command: Command) =>
      withGovernor(async (governor) => {
        const workspace = (await governor.contextAt(options.cwd ?? '.')).places.workspace.root;
        await grant(governor, { kind: 'pause', workspace, lasts }, options, command);
      }),
    );

  here('resume')
    .description("End this repository's pause.")
    .action((options: HereOptions) =>
      withGovernor(async (governor) => {
        const { root } = (await governor.contextAt(options.cwd ?? '.')).places.workspace;
        const resumed =
          revoke(governor.stores, ({ kind, workspace }) => kind === 'pause' && workspace === root).length > 0;
        const stillPaused = listGrants(governor.stores).flatMap(({ kind, workspace }) =>
          kind === 'pause' ? workspace : [],
        );
        report(options, { resumed, stillPaused }, () =>
          [
            resumed ? `Belay is asking again in ${root}.` : `Belay was not paused in ${root}.`,
            ...stillPaused.map((workspace) => `It is still paused in ${workspace}.`),
          ].join('\n'),
        );
      }),
    );
}

async function grant(governor: Governor, terms: GrantTerms, options: JsonOption, command: Command): Promise<void> {
  const pending = new PendingGrant(governor.stores, [terms]);
  await withTerminal(governor, command, (terminal) => {
    terminal.write(`${describeTerms([terms])}\n`);
    return askForCode(governor, terminal, pending, 'to let this happen, or "no"');
  });
  const [made] = pending.made;
  if (!made) throw new Error('Nothing was granted.');
  const undo = made.kind === 'pause' ? 'belay resume' : `belay revoke ${made.id}`;
  report(options, made, () => `Granted: ${describeGrant(made)}. \`${undo}\` ends it.`);
}

function list(governor: Governor, workspace: string, options: AllowOptions): void {
  const every = listAllGrants(governor.stores);
  if (governor.stores.ledger.fault) throw new Error(governor.stores.ledger.fault);
  const grants = every.filter((known) => options.all === true || known.workspace === workspace);
  const others = every.length - grants.length;
  report(options, { grants }, () =>
    [
      ...grants.map((known) => `${known.id}  ${describeGrant(known)}${options.all ? `, in ${known.workspace}` : ''}`),
      ...(grants.length === 0 ? [`There are no grants${options.all ? '' : ` in ${workspace}`}.`] : []),
      ...(others > 0 ? [`Other repositories have ${plural(others, 'grant')}. Add --all to see them.`] : []),
    ].join('\n'),
  );
}

function describeGrant(known: Grant): string {
  return `${onOneLine(describeScope(known))}, ${describeEnd(known, Date.now())}`;
}

function pauseDuration(text: string): number {
  if (duration(text) > MAX_PAUSE) throw new InvalidArgumentError('A pause lasts at most 8h.');
  return duration(text);
}

function target(text: string): string {
  if (text.trim() === '' || text.length > MAX_TARGET)
    throw new InvalidArgumentError('Expected a name or a glob of at most 1,000 characters.');
  return text;
}
