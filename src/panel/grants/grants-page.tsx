import './grants.css';
import type { ComponentChildren, JSX } from 'preact';
import { onOneLine, plural } from '../../core/text';
import { RUN } from '../endpoints';
import { act, useAnswer } from '../host';
import { isShown, type PageProps } from '../page';
import { Button, Link, Pending, Section } from '../parts/controls';
import { folderName, shortTime } from '../parts/wording';
import { APPROVE_RETRY, DISMISS_REFUSED, GRANTS, REVOKE, TAKE_OFFER } from './endpoints';

/** The person's standing answers, and the questions that could use one. */
export function GrantsPage({ open, workspace: chosen, widen }: PageProps<unknown>): JSX.Element {
  const report = useAnswer(GRANTS, { workspace: chosen });
  if (!report.value) return <Pending {...report} />;
  const here = <Item extends { workspace: string }>(items: Item[]): Item[] =>
    items.filter(({ workspace }) => isShown(workspace, chosen));
  const { repository, pausedUntil } = report.value;
  // The last report stays on show until that of a newly chosen repository comes.
  const folder = chosen ?? repository;
  const [grants, suggestions, refused] = [
    here(report.value.grants),
    here(report.value.suggestions),
    here(report.value.refused),
  ];
  const elsewhere = report.value.grants.length + report.value.refused.length - grants.length - refused.length;
  const details = (id: string): JSX.Element => <Link onClick={() => open('request', { id })}>Details</Link>;
  return (
    <div class="sheet">
      <div class="grants-head">
        <p class="quiet" role="status">
          {pausedUntil === null
            ? 'A grant is a yes that you gave ahead of time. Every one is listed here, and Revoke ends it.'
            : `Questions are paused in ${folderName(repository)} until ${shortTime(pausedUntil)}.`}
        </p>
        <span class="actions">
          <Button icon="add" onClick={() => act(RUN, { command: 'belay.allow', folder })}>
            Allow a Rule…
          </Button>
          {pausedUntil === null ? (
            <Button icon="debug-pause" onClick={() => act(RUN, { command: 'belay.pause', folder })}>
              Pause…
            </Button>
          ) : (
            <Button icon="debug-continue" isPrimary onClick={() => act(RUN, { command: 'belay.resume', folder })}>
              Resume
            </Button>
          )}
        </span>
      </div>
      {widen && elsewhere > 0 && (
        <p class="quiet">
          Not shown: {plural(elsewhere, 'entry', 'entries')} of other repositories.{' '}
          <Link onClick={widen}>Show All Repositories</Link>
        </p>
      )}
      {refused.length > 0 && (
        <List title="Refused for want of you">
          {refused.map(({ id, at, agent, workspace, action }) => (
            <Row key={id} what={action} about={`${agent} in ${folderName(workspace)} · ${shortTime(at)}`}>
              {details(id)}
              <Button onClick={() => act(APPROVE_RETRY, { id })}>Approve a Retry…</Button>
              <Button onClick={() => act(DISMISS_REFUSED, { id })}>Dismiss</Button>
            </Row>
          ))}
        </List>
      )}
      <List title="Grants in force">
        {grants.length === 0 && <li class="quiet">There are none. Belay offers one after you approve a call.</li>}
        {grants.map(({ id, what, workspace, end }) => (
          <Row key={id} what={what} about={`In ${folderName(workspace)}, ${end}`}>
            <Button onClick={() => act(REVOKE, { id })}>Revoke</Button>
          </Row>
        ))}
      </List>
      {suggestions.length > 0 && (
        <List title="You keep approving">
          {suggestions.map(({ verdictId, what, workspace, approvals }) => (
            <Row
              key={verdictId}
              what={what}
              about={`Approved ${plural(approvals, 'time')} in ${folderName(workspace)}`}
            >
              {details(verdictId)}
              <Button onClick={() => act(TAKE_OFFER, { id: verdictId })}>Stop Asking…</Button>
            </Row>
          ))}
        </List>
      )}
    </div>
  );
}

function List({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <Section title={title}>
      <ul class="grants">{children}</ul>
    </Section>
  );
}

function Row({ what, about, children }: { what: string; about: string; children: ComponentChildren }): JSX.Element {
  return (
    <li>
      <div>
        <code>{onOneLine(what)}</code>
        <p class="quiet">{onOneLine(about)}</p>
      </div>
      <span class="actions">{children}</span>
    </li>
  );
}
