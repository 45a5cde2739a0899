import type { IncomingHttpHeaders } from 'node:http';
import { messageOf } from '../../core/text';
import { errorCode } from '../../storage/files';
import type { Collector } from '../file/body';
import type { Exchange, Origin, Payload } from '../file/format';
import { hangUp, headerPairs, listenOnLoopback, refuse, type ProviderRequest, type Loopback } from '../loopback';
import { foldersOf, Masker } from '../masker';
import { CassetteWriter } from '../file/writer';
import { relay, type Relayed } from './relay';

/** The provider's base address. It may depend on how a request is signed in. */
export type Upstream = (headers: IncomingHttpHeaders) => URL;

export interface RecorderOptions {
  out: string;
  upstream: Upstream;
  origin: Origin;
  /** Where the agent works, if `origin` does not say. The secrets of its env files are masked. */
  folder?: string;
  maxBytes?: number;
  onWarning?: (message: string) => void;
  onExchange?: (count: number) => void;
}

/** Relays calls and writes them down. A fault in the writing never stops the agent's work. */
export class Recorder {
  #stoppedBecause: string | undefined;
  #firstOmission: string | undefined;
  readonly #writer: CassetteWriter;

  constructor(
    private readonly options: RecorderOptions,
    masker = new Masker(foldersOf(options.origin, options.folder)),
  ) {
    this.#writer = new CassetteWriter(options.out, options.origin, masker, options.maxBytes);
  }

  /** Why the cassette does not hold the whole run, if it does not. */
  get fault(): string | undefined {
    return this.#stoppedBecause ?? this.#firstOmission;
  }

  get count(): number {
    return this.#writer.count;
  }

  async forward(call: ProviderRequest, body?: Buffer): Promise<void> {
    const { incoming, reply, path } = call;
    const upstream = this.options.upstream(incoming.headers);
    let relayed: Relayed;
    try {
      relayed = await relay(call, upstream, body);
    } catch (error) {
      if (reply.destroyed) return;
      const message = `${upstream.origin} did not answer: ${messageOf(error) || (errorCode(error) ?? 'no reason given')}`;
      this.options.onWarning?.(message);
      refuse(reply, 502, message);
      return;
    } finally {
      this.#writer.masker.learn(path, headerPairs(incoming.headers));
      this.#writer.masker.learn(upstream.search, [['password', upstream.password]]);
    }
    const { answer, sent, received, cutOff, timing } = relayed;
    if (!this.#stoppedBecause)
      this.keep({
        request: { method: incoming.method ?? 'GET', path, ...this.#payload(incoming.headers, sent) },
        response: { status: answer.statusCode ?? 502, ...this.#payload(answer.headers, received), cut_off: cutOff },
        timing,
      });
    if (cutOff) hangUp(reply);
    else reply.end();
  }

  keep(exchange: Omit<Exchange, 'idx'>): void {
    if (this.#stoppedBecause) return;
    try {
      this.#writer.append(exchange);
    } catch (error) {
      this.#stoppedBecause = `Recording has stopped, because ${messageOf(error)}. The agent's requests still go through.`;
      this.options.onWarning?.(this.#stoppedBecause);
      return;
    }
    this.options.onExchange?.(this.count);
  }

  close(): void {
    this.#writer.close();
  }

  /** A body that cannot be read cannot be masked, so it is left out. */
  #payload(all: IncomingHttpHeaders, body: Collector): Payload {
    const headers = headerPairs(all);
    try {
      return { headers, ...body.stored(all['content-encoding']) };
    } catch (error) {
      const message = `A body is left out of exchange ${this.count}: ${messageOf(error)}.`;
      this.#firstOmission ??= message;
      this.options.onWarning?.(message);
      return { headers, body: '', body_kind: 'omitted' };
    }
  }
}

export interface Recording extends Loopback {
  recorder: Recorder;
}

export async function startRecording(options: RecorderOptions): Promise<Recording> {
  const recorder = new Recorder(options);
  const server = await listenOnLoopback(
    (call) => recorder.forward(call),
    () => recorder.close(),
  );
  return { ...server, recorder };
}
