import type { Level } from './levels';

/** An event that an agent's trust history points out, with the call that caused it, if one did. */
export interface TrustMark {
  seq: number;
  at: number;
  kind: 'violation' | 'freeze' | 'session-freeze' | 'restore';
  level: Level | null;
  verdictId: string | null;
  action: string | null;
}
