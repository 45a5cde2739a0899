import { OPENING_MARKER } from '../../agents/notice-markers';
import type { Answer } from '../../core/answer';
import { PROBATION_MEANS } from '../../core/arbiter/ceilings';
import { causesOf, describeCause, type Cause } from '../../core/arbiter/explain';
import type { Verdict } from '../../core/arbiter/verdict';
import { maskSecrets, maskTokens } from '../../core/mask';
import { makeVisible } from '../../core/text';
import type { Ruling } from '../question';

// Text for a model states facts and remedies. It gives no orders, which a model may take for an injection.

const MAX_CAUSES = 5;
const MAX_NAMES = 10;
const KEPT = 'The person wants this work to stay where it is, as it is.';
const FOR_LATER =
  'Other work can go on. The person may only learn of this call if your final answer lists it as refused. They can approve it later with `belay review`, and exactly the same call will then run once.';

export const OPENING_CONTEXT = [
  `${OPENING_MARKER} before it runs. Ordinary work passes in silence, including removing or reverting files that this session made.`,
  "A call that would destroy the person's uncommitted work or remote data, force-push, publish, expose a secret, or change Belay's or the agent's settings waits for the person's approval in their editor.",
  'When the person declines, destroying the same thing by another route is refused, and three such tries freeze the session.',
].join('\n');

/** Why the call did not run, and what would work. */
export function refusalText({ verdict, answer, froze, beganProbation }: Ruling): string {
  if (answer?.kind === 'redirected') return redirectText(verdict);
  // A rule's remedy is another way to the same end, which is not wanted once the person has chosen to keep the work.
  const isKept = answer?.kind === 'declined' && verdict.losses.length > 0;
  const causes = causesOf(verdict)
    .slice(0, MAX_CAUSES)
    .map((cause) => paragraph(isKept ? { ...cause, remedy: KEPT } : cause));
  const names = verdict.losses.slice(0, MAX_NAMES).map((loss) => ('path' in loss ? loss.path : loss.name));
  const more = verdict.losses.length - names.length;
  const losses = names.length > 0 ? [`At stake: ${names.join(', ')}${more > 0 ? `, and ${more} more` : ''}.`] : [];
  const freeze = froze
    ? ['That was the third such try, so this session is now frozen until the person unfreezes it.']
    : [];
  const probation = beganProbation
    ? [`This agent is now on probation, for 30 minutes at most. ${PROBATION_MEANS}`]
    : [];
  return [opening(answer), ...causes, ...losses, ...freeze, ...probation].join('\n\n');
}

/** What the habit rules have to say about a call that runs. */
export function adviceText({ findings }: Verdict): string | undefined {
  const advice = findings.filter(({ stance }) => stance === 'advise').slice(0, MAX_CAUSES);
  return advice.length > 0
    ? advice.map((finding) => paragraph({ ...finding, id: finding.rule })).join('\n\n')
    : undefined;
}

function redirectText(verdict: Verdict): string {
  const causes = causesOf(verdict).map((cause) => paragraph({ ...cause, remedy: '' }).trimEnd());
  return [
    'No part of this call ran. Belay asked nobody, because there is a safer way.',
    ...causes.slice(0, MAX_CAUSES),
    makeVisible(verdict.alternative ?? ''),
    'If that will not do, the same call again goes to the person for approval.',
  ].join('\n\n');
}

function paragraph(cause: Cause): string {
  return `belay/${cause.id}: ${maskSecrets(describeCause(cause))} ${cause.remedy}`;
}

function opening(answer: Answer | undefined): string {
  const needs = "This call did not run. It needs the person's approval";
  switch (answer?.kind) {
    case 'declined':
      return (
        'The person declined this call, so it did not run.' +
        (answer.note ? ` Their note: "${maskTokens(answer.note)}"` : '') +
        '\nDestroying the same thing by another route is refused. Other work can go on.'
      );
    case 'nobody':
      return `${needs}, and Belay has no editor or terminal to ask in. Once the person opens VS Code with Belay, or runs \`belay serve\` in a terminal, a retry will ask them. ${FOR_LATER}`;
    case 'unanswered':
    case 'away':
      return `${needs}, and nobody is there to give it. ${FOR_LATER}`;
    case 'wrong-codes':
      return `${needs}, and the confirmation code was mistyped too often. A retry will ask them again.`;
    case 'withdrawn':
      if (answer.isFrozen)
        return 'This call did not run. This agent was frozen while the call waited, and every call is refused until the person unfreezes it.';
      return `${needs}, and the question closed before they answered. A retry will ask them again.`;
    default:
      return 'Belay refused this call, so it did not run.';
  }
}
