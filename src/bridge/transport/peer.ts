import { randomUUID } from 'node:crypto';
import type {
  AgentRequestMethod,
  ClientNotificationMethod,
  ClientRequestMethod,
  RequestId,
} from '@agentclientprotocol/sdk';
import type { Fields } from '../../core/record';
import { messageOf } from '../../core/text';
import { INTERNAL_ERROR, INVALID_REQUEST, RpcError, type RpcMessage, type Request } from './wire';

const MAX_UNANSWERED = 100_000;

/** `text` is the response as it came. */
export type OnResponse = (response: RpcMessage, text: string) => void;

/** One end of a conversation, the client or the agent, and the requests that it has yet to answer. */
export class Peer {
  readonly #awaited = new Map<RequestId, OnResponse>();
  #goneBecause: string | undefined;

  constructor(readonly write: (text: string) => void) {}

  notify(method: ClientNotificationMethod | '$/cancel_request', params: Fields): void {
    this.send({ method, params });
  }

  send(message: RpcMessage): void {
    this.write(JSON.stringify({ jsonrpc: '2.0', ...message }));
  }

  fail(id: RequestId, error: unknown): void {
    this.send({
      id,
      error: { code: error instanceof RpcError ? error.code : INTERNAL_ERROR, message: messageOf(error) },
    });
  }

  /** Passes on a request under its own id. */
  forward(request: Request, onResponse: OnResponse, text = JSON.stringify(request)): void {
    if (this.#goneBecause !== undefined) throw new RpcError(this.#goneBecause);
    if (this.#awaited.has(request.id)) throw new RpcError('A request with this id is still open.', INVALID_REQUEST);
    if (this.#awaited.size >= MAX_UNANSWERED) throw new RpcError('Too many requests are still open.');
    this.#awaited.set(request.id, onResponse);
    this.write(text);
  }

  /** A request of Belay's own. Gives nothing if the signal aborts first. */
  request(
    method: AgentRequestMethod | ClientRequestMethod,
    params: Fields,
    signal: AbortSignal,
  ): Promise<RpcMessage | undefined> {
    if (signal.aborted) return Promise.resolve(undefined);
    const id = `belay-${randomUUID()}`;
    return new Promise((resolve) => {
      const withdraw = (): void => {
        this.notify('$/cancel_request', { requestId: id });
        resolve(undefined);
      };
      this.forward({ jsonrpc: '2.0', id, method, params }, (response) => {
        signal.removeEventListener('abort', withdraw);
        resolve(response);
      });
      signal.addEventListener('abort', withdraw, { once: true });
    });
  }

  /** Hands a response to whoever awaits it, and says whether anyone did. */
  settle(response: RpcMessage, text: string): boolean {
    const id = response.id ?? null;
    const onResponse = this.#awaited.get(id);
    this.#awaited.delete(id);
    onResponse?.(response, text);
    return onResponse !== undefined;
  }

  /** Answers for a peer that has gone. */
  abandon(why: string): void {
    this.#goneBecause ??= why;
    for (const id of [...this.#awaited.keys()]) {
      const response = { jsonrpc: '2.0', id, error: { code: INTERNAL_ERROR, message: why } };
      this.settle(response, JSON.stringify(response));
    }
  }
}
