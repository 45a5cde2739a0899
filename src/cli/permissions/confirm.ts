import type { Command } from 'commander';
import { describeSpentCode, describeWrongCode, typedDecline } from '../../core/gate';
import type { Governor } from '../../governor/governor';
import type { PendingCode } from '../../governor/grants/pending-grant';
import { Presence } from '../../host/presence';
import { Terminal } from '../terminal';

/** With no terminal, this is a usage error and `work` never runs. */
export async function withTerminal<Result>(
  { home }: Governor,
  command: Command,
  work: (terminal: Terminal) => Promise<Result>,
): Promise<Result> {
  const terminal = Terminal.open(home.folder);
  if (!terminal)
    command.error(
      `error: belay ${command.name()} needs a terminal, to show you a confirmation code. Nothing was changed.`,
    );
  try {
    return await work(terminal);
  } finally {
    terminal.close();
  }
}

/** Shows the code, and waits until it is typed, refused, skipped or spent. */
export async function askForCode(
  { home }: Governor,
  terminal: Terminal,
  pending: PendingCode,
  choices: string,
): Promise<'granted' | 'no' | 'left'> {
  for (;;) {
    terminal.write(`Type ${pending.code} ${choices}: `);
    const line = await terminal.read();
    if (line !== undefined) new Presence(home.folder).markActive();
    if (!line) return 'left';
    if (typedDecline(line) !== undefined) return 'no';
    const outcome = pending.typeCode(line);
    if (outcome.kind === 'Approved') return 'granted';
    if (outcome.kind === 'Expired') terminal.write(`${describeSpentCode(outcome)}\n`);
    if (outcome.kind !== 'Challenge') return 'left';
    terminal.write(`${describeWrongCode(outcome)}\n`);
  }
}
