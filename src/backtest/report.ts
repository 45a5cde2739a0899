import { interrupts } from '../core/rules/rule';
import { onOneLine, plural } from '../core/text';
import type { Backtest, RuleTally } from './backtest';

export function describeBacktest(result: Backtest): string {
  const { source, transcripts, calls, stopped, perThousand, from, to, rules, unreadable, faults, caveat } = result;
  const period = from && to ? `, from ${from.slice(0, 10)} to ${to.slice(0, 10)}` : '';
  const read = `Read ${plural(calls, 'tool call')} in ${plural(transcripts, 'transcript')}${period}.\n${onOneLine(source)}`;
  const skipped = [
    `${plural(unreadable.count, 'line')} could not be read. A transcript has one JSON entry a line, in UTF-8.`,
    ...unreadable.places,
  ];
  return [
    read,
    calls > 0 && `Belay would have stopped ${plural(stopped, 'call')}: ${perThousand} per 1,000.`,
    table(
      'Stopped by',
      rules.filter(({ stance }) => interrupts(stance)),
    ),
    table(
      'Only noted by',
      rules.filter(({ stance }) => !interrupts(stance)),
    ),
    rules.some(({ dependsOnFiles }) => dependsOnFiles) && '* This rule depends on the files.',
    calls > 0 && caveat.replaceAll(/(.{1,80})(?: |$)/g, '$1\n').trimEnd(),
    unreadable.count > 0 && skipped.map(onOneLine).join('\n  '),
    ...faults.map(onOneLine),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function table(title: string, rules: readonly RuleTally[]): string {
  if (rules.length === 0) return '';
  const width = Math.max(title.length, ...rules.map(({ rule }) => rule.length + 2)) + 2;
  const row = (name: string, stance: string, calls: string, rate: string): string =>
    name.padEnd(width) + stance.padEnd(8) + calls.padStart(9) + rate.padStart(11);
  const rows = rules.flatMap(({ rule, stance, calls, perThousand, dependsOnFiles, examples }) => [
    row(dependsOnFiles ? `${rule} *` : rule, stance, calls.toLocaleString('en-US'), perThousand.toFixed(2)),
    ...examples.map((example) => `    ${onOneLine(example)}`),
  ]);
  return [row(title, 'Stance', 'Calls', 'Per 1,000'), ...rows].join('\n');
}
