import { InvalidArgumentError, type Command } from 'commander';
import { parseLevel, type Level } from '../../core/arbiter/levels';
import { unfreeze } from '../../governor/status';
import { agentName, ALL_AGENTS, report, warnIfUnknown, withGovernor, type JsonOption } from '../common';

export function addRestore(program: Command): void {
  program
    .command('restore')
    .summary('Unfreeze an agent, and cap it at a level.')
    .description(
      'Unfreeze an agent, raise its trust to at least its start, and cap it at a level. To restore files, use `belay undo`.',
    )
    .argument('<agent>', `A name such as claude, or ${ALL_AGENTS}.`, agentName)
    .argument('<level>', 'L1, L2, L3, or L4 for no cap.', capLevel)
    .option('--json', 'Write the result as JSON.')
    .action((name: string, level: Level, options: JsonOption) => restore(name, level, options, 'restored'));
}

export function addUnfreeze(program: Command): void {
  program
    .command('unfreeze')
    .summary('Let a frozen agent work again.')
    .description("Lift an agent's freezes, cap and probation, and raise its trust to at least its start.")
    .argument('[agent]', `A name such as claude, or ${ALL_AGENTS}.`, agentName, ALL_AGENTS)
    .option('--json', 'Write the result as JSON.')
    .action((name: string, options: JsonOption) => restore(name, 'L4-FullAutonomy', options, 'unfrozen'));
}

function restore(name: string, level: Level, options: JsonOption, done: string): Promise<void> {
  return withGovernor(async (governor) => {
    const agent = name === ALL_AGENTS ? undefined : name;
    await unfreeze(governor, agent, level);
    warnIfUnknown(governor, agent);
    const { freezesAll } = governor.stores.freezes;
    const cap = level === 'L4-FullAutonomy' ? 'with no cap' : `and capped at ${level}`;
    const others = freezesAll
      ? ' Every agent that you have not named is still frozen, new ones too. `belay unfreeze` lifts that.'
      : '';
    report(
      options,
      { agent: agent ?? null, level, frozen: false, allFrozen: freezesAll },
      () => `${agent ?? 'Every agent'} is ${done}, ${cap}.${others}`,
    );
  });
}

function capLevel(text: string): Level {
  const level = parseLevel(text);
  if (!level || level === 'L0-Frozen') throw new InvalidArgumentError('Expected L1, L2, L3 or L4.');
  return level;
}
