import type { JSX } from 'preact';
import { onOneLine } from '../../core/text';
import { useAnswer } from '../host';
import { Empty, Icon, Pending } from '../parts/controls';
import { ALIGNMENT, type Alignment } from './endpoints';
import { cassetteName } from './figures';
import { StepList } from './step-list';
import { StepView } from './step-view';

interface Props {
  good: string;
  bad: string;
  /** With none, the fork is shown. */
  at?: number;
  goTo: (row: number) => void;
}

export function ComparisonView({ good, bad, at, goTo }: Props): JSX.Element {
  const alignment = useAnswer(ALIGNMENT, { good, bad });
  if (!alignment.value) return <Pending {...alignment} />;
  const { headline, rows, forkRow } = alignment.value;
  const current = Math.min(at ?? forkRow ?? 0, rows.length - 1);
  const row = rows[current];
  if (!row) return <Empty icon="git-compare" title="Not comparable" text={headline} />;
  return (
    <>
      <p class="replay-bar">
        <Icon name={forkRow === undefined ? 'check' : 'git-branch'} tone={forkRow === undefined ? 'good' : 'warning'} />
        <strong>{headline}</strong>
        {forkRow !== undefined && <span class="quiet">The cause may lie earlier.</span>}
      </p>
      <div class="replay-body">
        <StepList label="Aligned steps" items={rows} at={current} goTo={goTo}>
          {(pair, index) => (
            <>
              <Icon {...markOf(pair, index, forkRow).icon} />
              <span class="clipped" title={pair.reason}>
                {markOf(pair, index, forkRow).label}
              </span>
              <span class="quiet">
                {pair.good ?? '–'} | {pair.bad ?? '–'}
              </span>
            </>
          )}
        </StepList>
        <div class="conversation sides" role="region" aria-label="Both runs" tabIndex={0}>
          <Side file={good} name={cassetteName(good, [bad])} ahead={rows.slice(current).map((next) => next.good)} />
          <Side file={bad} name={cassetteName(bad, [good])} ahead={rows.slice(current).map((next) => next.bad)} />
        </div>
      </div>
    </>
  );
}

function markOf(
  { reason, mayMatter }: Alignment['rows'][number],
  index: number,
  forkRow = Infinity,
): { label: string; icon: Parameters<typeof Icon>[0] } {
  if (index === forkRow) return { label: 'The runs part here', icon: { name: 'git-branch', tone: 'warning' } };
  if (!reason) return { label: 'In step', icon: { name: 'check', tone: 'quiet' } };
  if (mayMatter && index < forkRow) return { label: 'May matter', icon: { name: 'warning', tone: 'warning' } };
  return { label: 'Different', icon: { name: 'diff', tone: 'quiet' } };
}

/** `ahead` has this run's exchange for each row from the current one on. */
function Side({ file, name, ahead }: { file: string; name: string; ahead: (number | undefined)[] }): JSX.Element {
  const idx = ahead.find((next) => next !== undefined);
  return (
    <div role="group" aria-label={name}>
      <h3 class="clipped" title={onOneLine(file)}>
        {name}
        {ahead[0] === undefined && (
          <span class="quiet">{idx === undefined ? ' had ended' : ' skips this, and goes on to:'}</span>
        )}
      </h3>
      {idx !== undefined && <StepView key={idx} file={file} idx={idx} />}
    </div>
  );
}
