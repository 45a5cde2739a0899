import { onOneLine, plural, truncate } from '../../core/text';
import type { Cassette } from '../file/reader';
import { partText, turnOf } from '../turn';
import { earlierDifferences, type Comparison } from './compare';
import { REASONS } from './pairing';

const LINE = 300;
const MAX_LISTED = 12;

/** The outcome in a sentence or two. */
export function headline(comparison: Comparison): string {
  const cuts = comparison.cutShort.map(
    (side) => `The ${side === 'good' ? 'first' : 'second'} cassette was cut short, so the end of its run is missing.`,
  );
  return [outcome(comparison), ...cuts].join(' ');
}

function outcome(comparison: Comparison): string {
  const { comparable, fork, rows, forkRow } = comparison;
  if (!comparable) return 'The runs are not comparable: they share neither their first prompt nor their steps.';
  const reason = rows[forkRow ?? -1]?.reason;
  if (!fork || !reason) {
    const earlier = earlierDifferences(comparison);
    const marked = earlier.filter(({ mayMatter }) => mayMatter).length;
    const apart = earlier.length > 0 ? `, apart from ${plural(earlier.length, 'passing difference')}` : '';
    return `The runs agree over ${plural(rows.length, 'step')}${apart}${marked > 0 ? `, of which ${marked} may matter` : ''}.`;
  }
  const place =
    fork.good === fork.bad
      ? `exchange ${fork.good}`
      : `exchange ${fork.good} of the first and ${fork.bad} of the second`;
  return `The runs part at ${place}: ${REASONS[reason]}.`;
}

export function describeComparison(comparison: Comparison, good: Cassette, bad: Cassette): string {
  const row = comparison.rows[comparison.forkRow ?? -1];
  const earlier = describeEarlier(comparison);
  if (!row) return [headline(comparison), ...earlier].join('\n\n');
  const sides = [describeStep('good', good, row.good), describeStep('bad', bad, row.bad)];
  return [headline(comparison), ...sides, ...earlier, 'This is where they part. The cause may lie earlier.'].join(
    '\n\n',
  );
}

/** Where there are too many to list, those that may matter go first, and then the latest. */
function describeEarlier(comparison: Comparison): string[] {
  const all = earlierDifferences(comparison);
  if (all.length === 0) return [];
  const listed = new Set(all.toSorted((a, b) => Number(a.mayMatter) - Number(b.mayMatter)).slice(-MAX_LISTED));
  const lines = all
    .filter((row) => listed.has(row))
    .map(
      ({ good = '-', bad = '-', reason, mayMatter }) =>
        `  good ${good}, bad ${bad}: ${REASONS[reason]}${mayMatter ? ' (may matter)' : ''}`,
    );
  const more = all.length > listed.size ? [`  and ${all.length - listed.size} more, which --json lists`] : [];
  return [['Earlier differences, which the runs recovered from:', ...lines, ...more].join('\n')];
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
