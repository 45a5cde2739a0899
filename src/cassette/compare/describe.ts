import { onOneLine, plural, truncate } from '../../core/text';
import type { Cassette } from '../file/reader';
import { partText, turnOf } from '../turn';
import { REASONS, type Comparison } from './compare';

const LINE = 300;

/** The outcome in a sentence or two. */
export function headline({ comparable, fork, rows, forkRow }: Comparison): string {
  if (!comparable) return 'The runs are not comparable: they share neither their first prompt nor their steps.';
  const reason = rows[forkRow ?? -1]?.reason;
  if (!fork || !reason) {
    const passing = rows.filter((row) => row.reason).length;
    return `The runs agree over ${plural(rows.length, 'step')}${passing > 0 ? `, apart from ${plural(passing, 'passing difference')}` : ''}.`;
  }
  const place =
    fork.good === fork.bad
      ? `exchange ${fork.good}`
      : `exchange ${fork.good} of the first and ${fork.bad} of the second`;
  return `The runs part at ${place}: ${REASONS[reason]}.`;
}

export function describeComparison(comparison: Comparison, good: Cassette, bad: Cassette): string {
  const row = comparison.rows[comparison.forkRow ?? -1];
  if (!row) {
    const passing = comparison.rows.flatMap(({ reason, ...pair }) =>
      reason ? `  good ${pair.good ?? '-'}, bad ${pair.bad ?? '-'}: ${REASONS[reason]}` : [],
    );
    return [headline(comparison), ...passing].join('\n');
  }
  const sides = [describeStep('good', good, row.good), describeStep('bad', bad, row.bad)];
  return [headline(comparison), ...sides, 'This is where they part. The cause may lie earlier.'].join('\n\n');
}

function describeStep(side: string, cassette: Cassette, idx: number | undefined): string {
  if (idx === undefined) return `${side}: ${cassette.file} has no such step`;
  const { told, answer, error } = turnOf(cassette.exchange(idx));
  const line = (label: string, text: string): string => `  ${label.padEnd(7)}${onOneLine(truncate(text, LINE))}`;
  return [
    `${side}: ${cassette.file}, exchange ${idx}`,
    ...told.map((part) => line('told', partText(part))),
    ...answer.parts
      .filter(({ kind }) => kind !== 'thinking')
      .map((part) => line(part.kind === 'call' ? 'called' : 'said', partText(part))),
    ...(error ? [line('failed', error)] : []),
  ].join('\n');
}
