import type { AcpProfile } from '../../agents/shared/acp-profile';
import type { ToolCall } from '../../core/action';
import type { CallOutcome } from '../../core/arbiter/session';
import type { Fields } from '../../core/record';
import type { Governor, Ruling } from '../../governor/governor';
import type { Asker } from '../../governor/question';
import type { Peer } from '../transport/peer';
import type { Outlet } from '../transport/relay';
import type { Request } from '../transport/wire';
import type { ClientAsker } from './client-asker';
import type { PromptCodes } from './prompt-codes';
import type { Session } from './session';

/** A request that Belay holds while it judges. The signal aborts once its sender no longer waits. */
export interface Held {
  request: Request;
  params: Fields;
  /** The request as it came. */
  text: string;
  signal: AbortSignal;
}

/** It answers or forwards the request. If it throws, the sender gets the error. */
export type RpcHandler = (conversation: HandlerContext, held: Held) => Promise<void> | void;

/** What a handler may use of its conversation. It cannot reach the host, the gate or the socket. */
export interface HandlerContext {
  readonly id: string;
  readonly options: { agent: string; cwd: string; forwardPasses: boolean };
  readonly profile: AcpProfile | undefined;
  readonly client: Peer;
  readonly agent: Peer;
  /** As each side named itself. */
  readonly names: { client?: string; agent?: string };
  readonly sessions: ReadonlyMap<string, Session>;
  readonly codes: PromptCodes;
  readonly asker: ClientAsker;
  /** For bookkeeping only. A verdict comes from `govern`. */
  readonly governor: Pick<Governor, 'beginTurn' | 'finish' | 'observe' | 'home'>;
  readonly outlet: Pick<Outlet, 'changed' | 'end'>;

  /** An agent may speak of a session that the client did not open, such as a sub-agent's. */
  sessionOf(params: Fields, folder?: string): Session;
  /** Takes a call down the one path. If it is stopped, `notice` says why for the person, and may hold a code. */
  govern(call: ToolCall, signal: AbortSignal, asker?: Asker): Promise<Ruling & { notice?: string }>;
  /** Bookkeeping, which holds up no message but is done before the session's next verdict. */
  record(session: Session, work: () => Promise<unknown>): void;
  finish(session: Session, call: ToolCall, outcome: CallOutcome, failure?: string): void;
  /** What has not reported an outcome by the end of its turn is no longer at work. */
  endTurn(session: Session): void;
  /** Shows text in the client's conversation. The agent never sees it. */
  tell(sessionId: string, text: string): void;
  /** Aborts the held requests that are meant. */
  withdraw(isMeant: (held: { params: Fields }) => boolean): void;
}
