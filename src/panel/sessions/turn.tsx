import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { describeTurn, titleOfTurn, type SessionRef, type TurnSummary } from '../../core/sessions/timeline';
import { onOneLine } from '../../core/text';
import type { VerdictRow } from '../endpoints';
import { act, useAnswer } from '../host';
import type { PageProps } from '../page';
import { Button, Icon, IconButton, Link, Pending } from '../parts/controls';
import { LongList } from '../parts/long-list';
import { LossList } from '../parts/loss-list';
import { shortAction } from '../parts/verdict-list';
import { fullTime, lookOf, shortTime } from '../parts/wording';
import { REPLAY_OF } from '../replays/endpoints';
import { ChangedFiles } from './changed-files';
import { ChangedTables } from './changed-tables';
import { MAX_CALLS_SHOWN, REVIEW, REWIND, TURN_CALLS, TURN_GIT } from './endpoints';

const FIRST_CALLS = 20;
const MORE_CALLS = 200;

interface Props {
  session: SessionRef;
  turn: TurnSummary;
  open: PageProps<never>['open'];
}

export function Turn({ startsOpen, ...props }: Props & { startsOpen: boolean }): JSX.Element {
  const { turn } = props;
  const [isOpen, setOpen] = useState(startsOpen);
  const item = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (startsOpen && item.current?.previousElementSibling) item.current.scrollIntoView();
  }, []);
  return (
    <li class="turn" ref={item}>
      <button class="row" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
        <strong class={isOpen ? 'prompt' : 'clipped'}>{onOneLine(titleOfTurn(turn))}</strong>
        <time class="quiet" title={fullTime(turn.started)}>
          {shortTime(turn.started)}
        </time>
        <span class="facts quiet">{describeTurn(turn)}</span>
      </button>
      {isOpen && <TurnBody {...props} />}
    </li>
  );
}

function TurnBody({ session, turn, open }: Props): JSX.Element {
  const { agent, workspace } = session;
  const stretch = { ...session, turn: turn.id };
  const [limit, setLimit] = useState(FIRST_CALLS);
  const answer = useAnswer(TURN_CALLS, { stretch, limit });
  const replay = useAnswer(REPLAY_OF, { agent, workspace, started: turn.started, latest: turn.latest }).value;
  const { calls = [], stopped = [], losses = [], tables = [] } = answer.value ?? {};
  const git = useAnswer(TURN_GIT, stretch).value ?? [];
  const rewindTo = (from: string): void => act(REWIND, { workspace, from });
  const showVerdict = (selected: string): void => open('verdicts', { filter: { session: session.session }, selected });
  const list = (label: string, rows: VerdictRow[]): JSX.Element => (
    <ul class="calls" aria-label={label}>
      {rows.map((row) => (
        <Call key={row.id} row={row} onShow={showVerdict} onRewind={turn.canRewind ? rewindTo : undefined} />
      ))}
    </ul>
  );
  return (
    <div class="turn-body">
      <div class="actions">
        {turn.files > 0 && (
          <Button icon="diff-multiple" isPrimary onClick={() => act(REVIEW, { stretch })}>
            Review Turn
          </Button>
        )}
        {turn.canRewind && (
          <Button icon="discard" onClick={() => rewindTo(turn.id)}>
            Rewind to Before This…
          </Button>
        )}
        {replay && <Link onClick={() => open('replays', replay)}>Open the replay</Link>}
      </div>
      {!answer.value && <Pending {...answer} />}
      {losses.length > 0 && <h3>Losses</h3>}
      <LossList losses={losses} showVerdict={showVerdict} />
      {turn.files > 0 && <h3>Files</h3>}
      {turn.files > 0 && <ChangedFiles stretch={stretch} />}
      {tables.length > 0 && <h3>Tables</h3>}
      {tables.length > 0 && <ChangedTables tables={tables} workspace={workspace} />}
      {git.length > 0 && <h3>Git</h3>}
      <LongList
        label="Git"
        items={git}
        draw={(sentence) => (
          <>
            <Icon name="git-commit" />
            <span class="path">{onOneLine(sentence)}</span>
          </>
        )}
      />
      {stopped.length > 0 && <h3>Questions and refusals</h3>}
      {stopped.length > 0 && list('Questions and refusals', stopped)}
      {turn.calls > 0 ? <h3>Calls</h3> : <p class="quiet">The agent made no call in this turn.</p>}
      {calls.length === limit && turn.calls > limit && limit < MAX_CALLS_SHOWN && (
        <Link onClick={() => setLimit(Math.min(MAX_CALLS_SHOWN, limit + MORE_CALLS))}>Show earlier calls</Link>
      )}
      {calls.length > 0 && list('Calls', calls)}
    </div>
  );
}

function Call({
  row,
  onShow,
  onRewind,
}: {
  row: VerdictRow;
  onShow: (id: string) => void;
  onRewind?: (id: string) => void;
}): JSX.Element {
  const { label, icon, tone } = lookOf(row.decision, row.answer);
  const action = shortAction(row);
  return (
    <li>
      <button class="row" title={onOneLine(row.action)} onClick={() => onShow(row.id)}>
        <Icon name={icon} tone={tone} />
        <code class="clipped">{action}</code>
        <span class="quiet">{row.decision === 'pass' && row.answer === null ? shortTime(row.at) : label}</span>
      </button>
      {onRewind && <IconButton icon="discard" label={`Rewind to before ${action}`} onClick={() => onRewind(row.id)} />}
    </li>
  );
}
