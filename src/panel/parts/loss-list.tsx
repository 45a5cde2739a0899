import type { JSX } from 'preact';
import type { RecordedLoss } from '../../core/loss';
import { listLost } from '../../core/loss-summary';
import type { TurnLoss } from '../../core/sessions/timeline';
import { onOneLine, plural, truncate } from '../../core/text';
import { act } from '../host';
import { DISMISS_LOSS, RESTORE_LOSS, UNDO_CALL } from '../sessions/endpoints';
import { Button, Icon, Link } from './controls';
import { LongList } from './long-list';
import { folderName, shortTime } from './wording';

const MAX_NAMED = 3;
const MAX_ACTION = 120;

type Shown = RecordedLoss & Partial<TurnLoss>;

export function LossList({ losses, showVerdict }: { losses: Shown[]; showVerdict: (id: string) => void }): JSX.Element {
  return <LongList label="Losses" items={losses} draw={(loss) => <LossLine loss={loss} showVerdict={showVerdict} />} />;
}

function LossLine({ loss, showVerdict }: { loss: Shown; showVerdict: (id: string) => void }): JSX.Element {
  const { id, items, agent, workspace, at, verdictId, isOwnWork, state = 'open' } = loss;
  const unsaved = items.filter((item) => item.unsaved !== undefined).length;
  const action = <code>{truncate(onOneLine(loss.description), MAX_ACTION)}</code>;
  const facts = [
    `${onOneLine(agent)} in ${folderName(workspace)}`,
    shortTime(at),
    isOwnWork && "the agent's own work",
    unsaved > 0 && `Belay has no copy of ${unsaved === items.length ? 'this' : plural(unsaved, 'item')}`,
    state !== 'open' && state,
  ];
  return (
    <div class="loss">
      <Icon name={state === 'restored' ? 'pass' : 'warning'} tone={state === 'open' ? 'warning' : 'quiet'} />
      <div class="loss-text">
        <p>{listLost(items, loss, MAX_NAMED)}</p>
        <p class="quiet">
          {verdictId === null ? action : <Link onClick={() => showVerdict(verdictId)}>{action}</Link>} ·{' '}
          {facts.filter(Boolean).join(' · ')}
        </p>
      </div>
      <span class="actions">
        {state !== 'restored' && unsaved < items.length && (
          <Button onClick={() => act(RESTORE_LOSS, { id })}>Restore</Button>
        )}
        {state === 'open' && <Button onClick={() => act(UNDO_CALL, { id })}>Undo the Call…</Button>}
        {state === 'open' && <Button onClick={() => act(DISMISS_LOSS, { id })}>Dismiss</Button>}
      </span>
    </div>
  );
}
