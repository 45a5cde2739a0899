import { resolve } from 'node:path';
import type { Command } from 'commander';
import { plural } from '../../core/text';
import { toPortablePath } from '../../storage/disk/disk-view';
import { findCheckout } from '../../workspace/disk/locate';
import { Repository } from '../../workspace/git/repository';
import { report, warn, wholeNumber, type JsonOption } from '../common';
import { orUsageError, type RouteOptions } from './record';

interface ReplayOptions extends RouteOptions, JsonOption {
  allowDirty?: boolean;
  inCopy?: boolean;
  until?: number;
  out?: string;
}

export function addReplay(program: Command): void {
  program
    .command('replay')
    .summary('Run an agent offline, answered from a cassette.')
    .description(
      'Run an agent offline, answered from a cassette. Its tools run for real. It exits 1 if a request is not in the cassette.',
    )
    .usage('FILE [options] -- COMMAND')
    .argument('<file>', 'The cassette.')
    .argument('<command...>', 'The agent and its arguments.')
    .option('--env <name>', 'The variable that gives the command its base address. Known agents need none.')
    .option('--allow-dirty', 'Replay even though this folder has uncommitted work.')
    .option('--in-copy', 'Replay in a throwaway copy of the recorded folder, as the journal had it when the run began.')
    .option('--until <n>', 'Replay the first N exchanges, then go to the provider.', wholeNumber)
    .option('--upstream <url>', "With --until, the provider's base address. Known agents need none.")
    .option('--out <file>', 'With --until, the new cassette.')
    .option('--json', "Write a summary as JSON, and the agent's output to stderr.")
    .action(replay);
}

async function replay(file: string, words: string[], options: ReplayOptions, command: Command): Promise<void> {
  const { until, inCopy } = options;
  // A copy becomes the current folder, and these are meant from the one before.
  const fixed = (path: string): string => (inCopy ? resolve(path) : path);
  const out = options.out && fixed(options.out);
  if (until === undefined && (out ?? options.upstream) !== undefined)
    command.error('error: --out and --upstream go with --until');
  if (until !== undefined && out === undefined) command.error('error: --until needs --out, for the new cassette');
  const [{ AgentCommand }, { Cassette, tornNotice }, { startReplay }, { PRIVACY_NOTICE }] = await Promise.all([
    import('../../cassette/agent-command'),
    import('../../cassette/file/reader'),
    import('../../cassette/replay/replayer'),
    import('../../cassette/file/format'),
  ]);
  const cassette = await orUsageError(command, () => new Cassette(fixed(file)));
  let agent = await orUsageError(command, () => new AgentCommand(words, options));
  if (until !== undefined) await orUsageError(command, () => agent.withUpstream());
  if (until !== undefined && until > cassette.length)
    command.error(`error: --until is ${until}, but the cassette has ${plural(cassette.length, 'exchange')}`);
  if (inCopy) {
    const { enterCopy } = await import('./copy');
    agent = await orUsageError(command, () => enterCopy(cassette).then(() => new AgentCommand(words, options)));
  } else if (!options.allowDirty) {
    await orUsageError(command, () => refuseIfDirty(file));
  }

  const onWarning = (text: string): void => warn([text]);
  const origin = { ...agent.origin, kept_behaviour: cassette.head.recorded?.kept_behaviour };
  const live =
    until !== undefined && out !== undefined ? { until, out, upstream: agent.upstream, origin, onWarning } : undefined;
  const lacksLogin = agent.lacksLoginOf(cassette.head.recorded);
  const replayOptions = { cassette, places: agent.origin, live, lacksLogin, onWarning };
  const server = await orUsageError(command, () => startReplay(replayOptions));
  if (lacksLogin)
    warn([
      'This run was recorded with a login, and there is none here. The model, tools and instructions are not compared.',
    ]);
  if (cassette.isTorn) warn([tornNotice(cassette)]);
  warn([
    `Replaying ${file}. The agent will run its tools again, for real, in ${process.cwd()}. Installed hooks still govern it.`,
  ]);
  if (live) warn([`After ${plural(live.until, 'exchange')} it goes live, recording to ${live.out}. ${PRIVACY_NOTICE}`]);

  const defaults = agent.defaultsToRepeat(cassette.head.recorded, { isOffline: !live });
  const run = (): Promise<number> => agent.run(server.url, { defaults, keepsStdout: options.json });
  const exitCode = await orUsageError(command, run).finally(() => server.close());
  const summary = server.summary();
  const counts = [
    `Replayed ${plural(summary.served, 'exchange')}`,
    plural(summary.misses.length, 'miss', 'misses'),
    ...(summary.unused > 0 ? [`${summary.unused} never asked for`] : []),
    ...(live ? [`${summary.live} live`] : []),
  ];
  const wasReached = summary.served + summary.live + summary.misses.length > 0;
  const hint = wasReached ? '' : ' No request reached the replay: the agent sent none, or sent them somewhere else.';
  warn([`${counts.join(', ')}.${hint}`]);
  if (options.json) report(options, { ...summary, exitCode }, () => '');
  process.exitCode = summary.misses.length > 0 || summary.fault ? exitCode || 1 : exitCode;
}

/** The cassette itself may lie here uncommitted: that is where `belay record` leaves it. */
async function refuseIfDirty(cassetteFile: string): Promise<void> {
  const checkout = findCheckout(toPortablePath(process.cwd()));
  if (!checkout) return;
  const entries = await new Repository(checkout).status({ folder: checkout.root, pathspecs: [] }, 'all');
  const isCassette = (path: string): boolean =>
    path.endsWith('.cassette.json') || resolve(path) === resolve(cassetteFile);
  const dirty = entries.filter(({ kind, path }) => kind !== 'ignored' && !isCassette(path));
  if (dirty.length === 0) return;
  const names = dirty.slice(0, 3).map(({ path }) => path.slice(checkout.root.length + 1));
  throw new Error(
    `A replay runs the agent's tools again for real, and ${checkout.root} has uncommitted work in ` +
      `${plural(dirty.length, 'file')} (${names.join(', ')}${dirty.length > names.length ? ', …' : ''}). ` +
      'Commit or stash it, or pass --allow-dirty.',
  );
}
