import { endpoint } from '../protocol';

export interface GrantsReport {
  /** What Allow, Pause and Resume act on: the chosen repository, or else the one that the person is working in. */
  repository: string;
  pausedUntil: number | null;
  grants: { id: string; what: string; workspace: string; end: string }[];
  suggestions: { verdictId: string; what: string; workspace: string; approvals: number }[];
  refused: { id: string; at: number; agent: string; workspace: string; action: string }[];
}

/** What the person can still say yes to, for one verdict. */
export interface FollowUps {
  /** The grants that would spare the same question, in words. */
  offer: string | null;
  canRetry: boolean;
}

export const GRANTS = endpoint<{ workspace?: string }, GrantsReport>('grants');
export const FOLLOW_UPS = endpoint<{ id: string }, FollowUps>('followUps');
export const REVOKE = endpoint<{ id: string }>('revoke');
export const DISMISS_REFUSED = endpoint<{ id: string }>('dismissRefused');

// These only open the editor's own boxes, where the person types a code.
export const TAKE_OFFER = endpoint<{ id: string }>('takeOffer');
export const APPROVE_RETRY = endpoint<{ id: string }>('approveRetry');
