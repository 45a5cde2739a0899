import { readFileSync } from 'node:fs';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { setTimeout as delay } from 'node:timers/promises';
import { rootCertificates } from 'node:tls';
import { messageOf } from '../../core/text';
import { MINUTE } from '../../core/time';
import { KEPT_AUTHORITIES } from './authorities';
import { errorCode, unlessMissing } from '../files';
import { webProxyFor } from './proxy';

export interface WebRequest {
  url: string;
  headers?: Record<string, string>;
  /** With a body it is a POST, and otherwise a GET. */
  body?: string;
}

/** Says why a request failed, and never holds its address, which may be a secret. */
export class WebError extends Error {
  constructor(
    cause: string,
    readonly status?: number,
    readonly retryAfterMs = 0,
  ) {
    super(cause.replace(/\w+:\/\/\S+/g, 'the address'));
  }

  get mayPass(): boolean {
    return this.status === undefined || this.status === 408 || this.status === 429 || this.status >= 500;
  }
}

/** For a message that is still worth having a few minutes late. */
export const OUTAGE_PAUSES = [2000, 10_000, 30_000, MINUTE, 2 * MINUTE];
const ANSWER_WITHIN_MS = 15_000;
const MAX_RETRY_AFTER = 2 * MINUTE;

/** Goes through the environment's proxy, and follows no redirect. Anything but a success throws a `WebError`. */
export async function openWebRequest(
  { url, headers, body }: WebRequest,
  signal?: AbortSignal,
): Promise<IncomingMessage> {
  let timer: NodeJS.Timeout | undefined;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const target = new URL(url);
    const method = body === undefined ? 'GET' : 'POST';
    const options = { method, headers, signal, agent: webProxyFor(target)?.agent, ...keptAuthorities() };
    const call = (target.protocol === 'https:' ? httpsRequest : httpRequest)(target, options, resolve);
    timer = setTimeout(() => {
      reject(new Error('no answer in time'));
      call.destroy();
    }, ANSWER_WITHIN_MS);
    call.on('error', reject).end(body);
  })
    .catch((error: unknown) => Promise.reject(new WebError(errorCode(error) ?? messageOf(error))))
    .finally(() => clearTimeout(timer));
  const { statusCode = 0 } = response;
  if (statusCode >= 200 && statusCode < 300) return response;
  response.destroy();
  throw new WebError(`HTTP status ${statusCode}`, statusCode, 1000 * Number(response.headers['retry-after']) || 0);
}

export interface Retries {
  /** How long to wait before each further try. */
  pauses: readonly number[];
  signal?: AbortSignal;
  /** Called after each failed try. It may throw, to give up. */
  onFailure?: (error: WebError) => void;
}

/** Sends a request whose answer is of no interest, again after each failure that may pass. */
export async function sendWebRequest(request: WebRequest, { pauses, signal, onFailure }: Retries): Promise<void> {
  for (let tries = 0; ; tries++) {
    try {
      return void (await openWebRequest(request, signal)).destroy();
    } catch (error) {
      if (!(error instanceof WebError) || signal?.aborted) throw error;
      onFailure?.(error);
      const pause = pauses[tries];
      if (pause === undefined || !error.mayPass) throw error;
      await delay(Math.max(pause, Math.min(error.retryAfterMs, MAX_RETRY_AFTER)), undefined, { signal });
    }
  }
}

/** For a hook, which started without them. */
function keptAuthorities(): { ca?: string[] } {
  const file = process.env[KEPT_AUTHORITIES];
  const extra = file && unlessMissing(() => readFileSync(file, 'utf8'));
  return extra ? { ca: [...rootCertificates, extra] } : {};
}
