import type { JSX } from 'preact';
import { onOneLine } from '../../core/text';
import { act, useAnswer } from '../host';
import { Button } from '../parts/controls';
import { APPROVE_RETRY, FOLLOW_UPS, TAKE_OFFER } from './endpoints';

/** What the person can still say yes to, under a verdict that asked. */
export function VerdictFollowUps({ id }: { id: string }): JSX.Element | null {
  const { offer, canRetry } = useAnswer(FOLLOW_UPS, { id }).value ?? {};
  if (!offer && !canRetry) return null;
  return (
    <div class="actions">
      {canRetry && (
        <Button isPrimary onClick={() => act(APPROVE_RETRY, { id })}>
          Approve a Retry…
        </Button>
      )}
      {offer && <Button onClick={() => act(TAKE_OFFER, { id })}>Stop Asking…</Button>}
      {offer && <span class="quiet">A grant would cover {onOneLine(offer)}.</span>}
    </div>
  );
}
