import './sessions.css';
import type { JSX } from 'preact';
import {
  describeSession,
  titleOfTurn,
  type SessionRef,
  type SessionSummary,
  type SessionTotals,
} from '../../core/sessions/timeline';
import { onOneLine } from '../../core/text';
import { act, useAnswer } from '../host';
import type { PageProps } from '../page';
import { Button, Empty, GetStarted, Icon, IconButton, Link, Pending, Section } from '../parts/controls';
import { moveWithKeys } from '../parts/keys';
import { folderName, fullTime, shortTime } from '../parts/wording';
import { REVIEW, SESSION_LIST, TIMELINE } from './endpoints';
import { Turn } from './turn';

interface View {
  session?: SessionRef;
  /** The turn of this moment is open to begin with, in place of the latest. */
  at?: number;
}

export function SessionsPage({ argument: view = {}, update, open, workspace, widen }: PageProps<View>): JSX.Element {
  const { session, at } = view;
  if (!session)
    return <SessionList workspace={workspace} widen={widen} onPick={(picked) => update({ session: picked })} />;
  return <Timeline key={JSON.stringify(view)} session={session} at={at} open={open} onBack={() => update({})} />;
}

function SessionList(
  props: Pick<PageProps<never>, 'workspace' | 'widen'> & { onPick: (session: SessionRef) => void },
): JSX.Element {
  const { workspace, widen, onPick } = props;
  const list = useAnswer(SESSION_LIST, { workspace });
  if (!list.value) return <Pending {...list} />;
  const { shown, total } = list.value;
  if (total === 0) {
    const text =
      'Each session of a protected agent appears here, with what every turn changed. You can review it, or take it back.';
    return (
      <GetStarted
        widen={widen}
        icon="history"
        title={`No sessions${workspace ? ` in ${folderName(workspace)}` : ''} yet`}
        text={text}
      />
    );
  }
  return (
    <div class="sheet">
      <Section title={total > shown.length ? `The latest ${shown.length} of ${total} sessions` : 'Sessions'}>
        <div
          class="rows"
          role="listbox"
          aria-label="Sessions"
          onKeyDown={moveWithKeys('[role=option]', 'down', () => false)}
        >
          {shown.map((summary, index) => {
            const ref = { agent: summary.agent, session: summary.session, workspace: summary.workspace };
            return (
              <button
                key={JSON.stringify(ref)}
                class="row"
                role="option"
                aria-selected={false}
                tabIndex={index === 0 ? 0 : -1}
                onClick={() => onPick(ref)}
              >
                <SessionRow {...summary} />
              </button>
            );
          })}
        </div>
      </Section>
    </div>
  );
}

function SessionRow(session: SessionSummary & SessionTotals): JSX.Element {
  const { agent, workspace, latest, openLosses } = session;
  return (
    <>
      {openLosses > 0 ? <Icon name="warning" tone="warning" /> : <Icon name="comment-discussion" tone="quiet" />}
      <span class="clipped">{onOneLine(titleOfTurn(session))}</span>
      <time class="quiet" title={fullTime(latest)}>
        {shortTime(latest)}
      </time>
      <span class="facts quiet">
        {onOneLine(agent)} in {folderName(workspace)} · {describeSession(session)}
      </span>
    </>
  );
}

function Timeline(props: {
  session: SessionRef;
  at?: number;
  open: PageProps<never>['open'];
  onBack: () => void;
}): JSX.Element {
  const { session, at = Infinity, open, onBack } = props;
  const timeline = useAnswer(TIMELINE, session);
  const turns = timeline.value ?? [];
  const first = turns.findLast(({ started }) => started <= at) ?? turns[0];
  return (
    <div class="sheet">
      <div class="session-head">
        <IconButton icon="arrow-left" label="All sessions" onClick={onBack} />
        <h2 class="clipped" title={onOneLine(session.session)}>
          {onOneLine(turns.find(({ prompt }) => prompt !== null)?.prompt ?? 'Session')}
        </h2>
        <span class="quiet">
          {onOneLine(session.agent)} in {folderName(session.workspace)}
        </span>
        <Link onClick={() => open('verdicts', { filter: { session: session.session } })}>Show its verdicts</Link>
        {turns.some(({ files }) => files > 0) && (
          <Button icon="diff-multiple" onClick={() => act(REVIEW, { stretch: session })}>
            Review Session
          </Button>
        )}
      </div>
      {!timeline.value && <Pending {...timeline} />}
      {timeline.value?.length === 0 && (
        <Empty icon="history" title="This session is not kept" text="It may be older than the policy keeps." />
      )}
      <ol class="timeline" aria-label="Turns, the latest first">
        {turns.toReversed().map((turn) => (
          <Turn key={turn.id} session={session} turn={turn} startsOpen={turn === first} open={open} />
        ))}
      </ol>
    </div>
  );
}
