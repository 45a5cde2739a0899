import { describeAnswer } from '../../core/answer';
import { causesOf, describeCause, describeStakes } from '../../core/arbiter/explain';
import type { Verdict } from '../../core/arbiter/verdict';
import type { Loss } from '../../core/loss';
import { interrupts } from '../../core/rules/rule';
import { makeVisible, onOneLine, plural, truncate } from '../../core/text';
import { localTime } from '../../core/time';
import type { LoggedVerdict } from '../../ledger/ledger';

const MAX_LOSSES = 20;
const MAX_ACTION = 200;

const HEADLINES: Record<Verdict['decision'], string> = {
  pass: 'Belay would let this run.',
  confirm: 'Belay would ask you to confirm this.',
  code: 'Belay would ask you for a confirmation code.',
  deny: 'Belay would refuse this.',
};

/** A verdict as plain lines for a terminal or an output channel. With `verbose`, the scores follow. */
export function explainVerdict(verdict: Verdict, { verbose = false } = {}): string {
  const { decision, findings, losses, evidence } = verdict;
  const notes = findings
    .filter(({ stance }) => !interrupts(stance))
    .map((finding) => ({ ...finding, id: finding.rule }));
  const more = losses.length - MAX_LOSSES;
  const lines = [
    HEADLINES[decision],
    ...[...causesOf(verdict), ...notes].flatMap((cause) => [
      `${cause.id}: ${onOneLine(describeCause(cause))}`,
      `  ${cause.remedy}`,
    ]),
    verdict.alternative ? `The model would first be told: ${verdict.alternative}` : '',
    describeStakes(verdict),
    ...losses.slice(0, MAX_LOSSES).map((loss) => `  ${onOneLine(describeLoss(loss))}`),
    more > 0 ? `  and ${plural(more, 'more loss', 'more losses')}` : '',
    ...(verbose ? evidence : []),
  ];
  return makeVisible(lines.filter((line) => line !== '').join('\n'));
}

export function logLine({
  timestamp,
  agent,
  decision,
  decidedBy,
  allowed,
  action,
  answer,
  outcome,
}: LoggedVerdict): string {
  const result = [allowed ? '' : decidedBy, answer ? describeAnswer(answer) : '', outcome ?? '']
    .filter(Boolean)
    .join(', ');
  const what = truncate(onOneLine(action), MAX_ACTION);
  return `${localTime(timestamp)}  ${agent}  ${decision.padEnd(7)}  ${what}${result && `  [${result}]`}`;
}

function describeLoss(loss: Loss): string {
  if (!('path' in loss)) return `${loss.kind.padEnd(9)}  ${loss.name} (${loss.count})`;
  const lines = loss.added === undefined ? '' : ` (+${loss.added} −${loss.removed ?? 0})`;
  return `${loss.kind.padEnd(9)}  ${loss.path}${lines}`;
}
