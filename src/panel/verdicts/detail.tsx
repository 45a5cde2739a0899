import type { JSX } from 'preact';
import { describeAnswer } from '../../core/answer';
import { causesOf, type Cause } from '../../core/arbiter/explain';
import type { CallOutcome } from '../../core/arbiter/session';
import { interrupts, type Finding } from '../../core/rules/rule';
import { onOneLine } from '../../core/text';
import { COPY, EDIT_RULE, RUN, SHOW_BOX, VERDICT, type VerdictDetail } from '../endpoints';
import { VerdictFollowUps } from '../grants/follow-ups';
import { act, useAnswer } from '../host';
import type { PageProps } from '../page';
import { Button, Empty, Icon, IconButton, Link, Pending, Section } from '../parts/controls';
import { CATEGORY_NAMES, folderName, fullTime, lookOf } from '../parts/wording';
import { REWIND } from '../sessions/endpoints';
import './detail.css';
import { Losses } from './losses';
import { markSegments } from './marking';
import { Risk } from './risk';

type Open = PageProps<never>['open'];

const OUTCOME_NAMES: Record<CallOutcome, string> = {
  success: 'Ran and succeeded',
  exit: 'Ran and exited with an error code',
  error: 'The tool failed',
  interrupted: 'Interrupted',
};

const SOURCE_NAMES: Record<Finding['source'], string> = {
  default: 'by default',
  user: 'in your policy',
  workspace: "in the workspace's policy",
  managed: "under your team's managed policy",
};

export function Detail({ id, open, onClose }: { id: string; open: Open; onClose?: () => void }): JSX.Element {
  const answered = useAnswer(VERDICT, { id });
  const verdict = answered.value;
  const closeButton = onClose && <IconButton icon="close" label="Close" onClick={onClose} />;
  if (!verdict) {
    return (
      <article class="detail">
        <div class="detail-head">{closeButton}</div>
        {verdict === null ? (
          <Empty
            icon="history"
            title="This verdict is not in the ledger"
            text="It may be older than the policy keeps."
          />
        ) : (
          <Pending {...answered} />
        )}
      </article>
    );
  }
  const { agent, session, subAgent, workspace, workedIn, action, decision, answer, isWaiting, timestamp } = verdict;
  const { label, icon, tone } = lookOf(decision, answer?.kind);
  const faults = causesOf(verdict).map(({ segment }) => segment ?? '');
  return (
    <article class="detail">
      <div class="detail-head">
        <Icon name={icon} tone={tone} />
        <h2>{isWaiting ? 'Waiting for you' : label}</h2>
        <IconButton icon="copy" label="Copy as JSON" onClick={() => act(COPY, { id })} />
        {closeButton}
      </div>
      <p class="quiet">
        {onOneLine(agent)}
        {subAgent !== undefined && "'s sub-agent"} in {folderName(workedIn ?? workspace)} ·{' '}
        {fullTime(Date.parse(timestamp))}
      </p>
      <pre class="command" tabIndex={0} role="group" aria-label="Action">
        {markSegments(action, faults).map(({ text, isMarked }) => (isMarked ? <mark>{text}</mark> : text))}
      </pre>
      {isWaiting && (
        <div class="actions">
          <Button isPrimary onClick={() => act(SHOW_BOX, { id })}>
            Answer…
          </Button>
          <span class="quiet">You answer in the box at the top of the window.</span>
        </div>
      )}
      {!isWaiting && !verdict.allowed && <VerdictFollowUps id={id} />}
      {!isWaiting && (
        <p class="actions">
          <Link onClick={() => open('sessions', { session: { agent, session, workspace }, at: Date.parse(timestamp) })}>
            Show its turn
          </Link>
          <Link onClick={() => act(REWIND, { workspace, from: id })}>Rewind to before this…</Link>
        </p>
      )}
      <Reasons verdict={verdict} open={open} />
      <Losses verdict={verdict} />
      <Risk verdict={verdict} />
      <Record verdict={verdict} />
    </article>
  );
}

function Reasons({ verdict, open }: { verdict: VerdictDetail; open: Open }): JSX.Element | null {
  const { id, agent, workspace, category, findings, allowed, decidedBy } = verdict;
  const notes = findings.filter(({ stance }) => !interrupts(stance)).map((note) => ({ ...note, id: note.rule }));
  const causes: Cause[] = [...causesOf(verdict), ...notes];
  const ids = [...new Set(causes.map((cause) => cause.id))];
  if (ids.length === 0) return null;
  return (
    <Section title={allowed ? 'Notes' : 'Why'}>
      {ids.map((rule) => {
        const matches = causes.filter((cause) => cause.id === rule);
        const finding = findings.find((found) => found.rule === rule);
        const details = [...new Set(matches.flatMap(({ detail }) => detail ?? []))].filter(
          (text) => text !== verdict.lossSummary,
        );
        return (
          <div key={rule} class="cause">
            <p>{onOneLine(matches[0]?.reason ?? '')}</p>
            {details.length > 0 && <p>In this case: {onOneLine(details.join('; '))}.</p>}
            <p class="quiet">{withCode(matches[0]?.remedy ?? '')}</p>
            <p class="origin">
              <span class="quiet">
                {rule === decidedBy ? 'Decided by' : 'Also'} <code class="chip">{onOneLine(rule)}</code>
                {finding && `, set to “${finding.stance}” ${SOURCE_NAMES[finding.source]}`}
              </span>
              {finding ? (
                <Link onClick={() => act(EDIT_RULE, { id, rule })}>Change this rule</Link>
              ) : (
                <Link onClick={() => open('trust', { agent, workspace, category })}>Review trust</Link>
              )}
              {rule === 'score' && (
                <Link onClick={() => act(RUN, { command: 'belay.openPolicy' })}>Open the policy</Link>
              )}
            </p>
          </div>
        );
      })}
    </Section>
  );
}

/** A remedy is the rule's own text, never an agent's, so its backticks can be taken as markup. */
function withCode(remedy: string): (JSX.Element | string)[] {
  return onOneLine(remedy)
    .split(/`([^`]+)`/)
    .map((part, at) => (at % 2 === 1 ? <code>{part}</code> : part));
}

function Record({ verdict }: { verdict: VerdictDetail }): JSX.Element {
  const { answer, outcome, allowed, decision, isWaiting, tool, category, cwd } = verdict;
  const wasLetThrough = allowed || ['approved', 'remembered', 'observed'].includes(answer?.kind ?? '');
  const unanswered = allowed || decision === 'deny' ? 'Nobody was asked' : 'None yet';
  const unfinished = wasLetThrough ? 'Not reported' : isWaiting ? 'Has not run' : 'Did not run';
  const facts: [string, string | undefined][] = [
    ['Answer', answer ? describeAnswer(answer) : unanswered],
    ['Note', answer?.kind === 'declined' ? answer.note : undefined],
    ['Alternative', (answer?.kind === 'redirected' && verdict.alternative) || undefined],
    ['Outcome', outcome ? OUTCOME_NAMES[outcome] : unfinished],
    ['Tool', tool],
    ['Category', `${CATEGORY_NAMES[category]} (${category})`],
    ['Folder', cwd],
  ];
  return (
    <Section title="Record">
      <dl>
        {facts.map(
          ([name, fact]) =>
            fact !== undefined && (
              <div key={name}>
                <dt class="quiet">{name}</dt>
                <dd class={name === 'Answer' ? 'sentence' : undefined}>{onOneLine(fact)}</dd>
              </div>
            ),
        )}
      </dl>
    </Section>
  );
}
