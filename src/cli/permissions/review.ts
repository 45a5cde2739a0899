import type { Command } from 'commander';
import { retryTerms } from '../../core/grants/grant';
import { plural } from '../../core/text';
import { localTime } from '../../core/time';
import type { Governor } from '../../governor/governor';
import { dismiss, listMissed } from '../../governor/grants/grant-store';
import { PendingGrant } from '../../governor/grants/pending-grant';
import { askedLine, questionForTerminal } from '../../governor/wording/question-text';
import type { AskedCall } from '../../ledger/grants';
import { existingFolder, report, withGovernor, type JsonOption } from '../common';
import type { Terminal } from '../terminal';
import { askForCode, withTerminal } from './confirm';

interface ReviewOptions extends JsonOption {
  cwd?: string;
  list?: boolean;
}

type Results = Record<'approved' | 'dismissed' | 'left', string[]>;

const NONE = 'Nothing was refused for want of a person.';

export function addReview(program: Command): void {
  program
    .command('review')
    .summary('Approve calls that were refused while you were away.')
    .description('Go through the calls that were refused because nobody could be asked, and approve their retries.')
    .option('--list', 'Only list them.')
    .option('--cwd <dir>', "Only this workspace's. The default is every workspace's.", existingFolder)
    .option('--json', 'Write the result as JSON.')
    .action((options: ReviewOptions, command: Command) =>
      withGovernor(async (governor) => {
        const only = options.cwd && (await governor.contextAt(options.cwd)).places.workspace.root;
        const refused = listMissed(governor.stores).filter(({ workspace }) => !only || workspace === only);
        if (governor.stores.ledger.fault) throw new Error(governor.stores.ledger.fault);
        if (options.list) return report(options, { refused }, () => refused.map(askedLine).join('\n') || NONE);
        const results = await withTerminal(governor, command, (terminal) => goThrough(governor, terminal, refused));
        report(options, results, () => (refused.length === 0 ? NONE : summarise(results)));
      }),
    );
}

async function goThrough(governor: Governor, terminal: Terminal, refused: AskedCall[]): Promise<Results> {
  const results: Results = { approved: [], dismissed: [], left: [] };
  for (const [index, { id, at }] of refused.entries()) {
    const verdict = governor.stores.ledger.read((ledger) => ledger.verdict(id));
    if (!verdict) continue;
    const heading = `${index + 1} of ${refused.length}, refused on ${localTime(at)}`;
    terminal.write(`\n${heading}\n${questionForTerminal({ ...verdict, verdict })}\n`);
    const pending = new PendingGrant(governor.stores, [retryTerms(verdict)]);
    const choices = 'to let its retry run once, "no" to dismiss it, or press Enter to leave it for later';
    const answer = await askForCode(governor, terminal, pending, choices);
    if (answer === 'no') dismiss(governor.stores, [id]);
    results[({ granted: 'approved', no: 'dismissed', left: 'left' } as const)[answer]].push(id);
  }
  return results;
}

function summarise({ approved, dismissed, left }: Results): string {
  const counts = `You approved ${plural(approved.length, 'call')}, dismissed ${dismissed.length} and left ${left.length}.`;
  return approved.length === 0 ? counts : `${counts} Ask the agent to make exactly the same call again, within a day.`;
}
