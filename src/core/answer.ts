/** Where a person answered. */
export type Answerer = 'editor' | 'terminal' | 'client' | 'phone';

/** How a question ended. Only a decline costs the agent anything. */
export type Answer =
  | { kind: 'approved'; by: Answerer; remember?: boolean }
  | { kind: 'declined'; by: Answerer; note?: string }
  /** The person said yes beforehand: by these grants. Older entries name none for a remembered click. */
  | { kind: 'remembered'; grants?: string[] }
  /** Not asked: the call was refused at once, and the model was given an alternative. */
  | { kind: 'redirected' }
  /** Shown, but not answered in time. */
  | { kind: 'unanswered' }
  /** The code was mistyped too often. */
  | { kind: 'wrong-codes' }
  /** Not shown, because an earlier question went unanswered. */
  | { kind: 'away' }
  /** Not shown, because no editor or terminal was there to show it. */
  | { kind: 'nobody' }
  /** The agent went away or was frozen, or the host closed, while the question waited. */
  | { kind: 'withdrawn'; isFrozen?: boolean }
  /** A bridge client was shown the code, to send as its next prompt. */
  | { kind: 'deferred' }
  /** The agent ran it without asking. */
  | { kind: 'observed' };

/** The reason with which a question is withdrawn from one place, when it has been answered in another. */
export class AnsweredElsewhere {
  constructor(readonly answer: Answer) {}
}

const WORDING: Record<Answer['kind'], string> = {
  approved: 'approved',
  declined: 'declined',
  remembered: 'allowed earlier in the session',
  redirected: 'redirected to a safer way',
  unanswered: 'not answered in time',
  'wrong-codes': 'too many wrong codes',
  away: 'refused while you were away',
  nobody: 'refused with nobody to ask',
  withdrawn: 'withdrawn',
  deferred: 'left for the code to come as a prompt',
  observed: 'observed, not gated',
};

/** Whether the call was refused for want of a person. */
export function isMissed(answer: Answer | undefined): boolean {
  return answer?.kind === 'unanswered' || answer?.kind === 'away' || answer?.kind === 'nobody';
}

export function describeAnswer(answer: Answer): string {
  if (answer.kind === 'remembered' && answer.grants) return `allowed by grant ${answer.grants.join(' and ')}`;
  if (answer.kind === 'withdrawn' && answer.isFrozen) return 'ended by a freeze';
  return WORDING[answer.kind] + ('by' in answer ? ` ${answer.by === 'phone' ? 'on' : 'in'} the ${answer.by}` : '');
}
