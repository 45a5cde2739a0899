import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../core/text';
import { logged } from '../../storage/debug-log';
import { webProxyFor } from '../../storage/web/proxy';
import { Collector, readableEncodings } from '../file/body';
import type { Exchange } from '../file/format';
import type { ProviderRequest } from '../loopback';

const HOP_BY_HOP = /^(?:host|connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect)$/;

export interface Relayed {
  answer: http.IncomingMessage;
  sent: Collector;
  received: Collector;
  cutOff: Exchange['response']['cut_off'];
  timing: Exchange['timing'];
}

export function parseUpstream(address: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw new Error('The upstream must be an http:// or https:// address.');
  return url;
}

/**
 * Passes a call upstream and its answer back, each as it arrives, and leaves the reply open. `body` is for a request
 * that was already read. Throws if no answer begins.
 */
export async function relay(
  { incoming, reply, path }: ProviderRequest,
  upstream: URL,
  body?: Buffer,
): Promise<Relayed> {
  const [started, clock] = [new Date().toISOString(), performance.now()];
  const elapsed = (): number => Math.round(performance.now() - clock);
  const query = upstream.search && (path.includes('?') ? '&' : '?') + upstream.search.slice(1);
  const proxy = webProxyFor(upstream);
  const outgoing = (upstream.protocol === 'https:' ? https : http).request(upstream, {
    agent: proxy?.agent,
    method: incoming.method,
    path: upstream.pathname.replace(/\/+$/, '') + path + query,
    headers: {
      ...endToEnd(incoming.headers),
      'accept-encoding': readableEncodings(incoming.headers['accept-encoding'] ?? ''),
    },
  });
  // A fault after the answer has begun shows as an incomplete answer.
  outgoing.on('error', logged('A request to the provider failed'));
  const [sent, received] = [new Collector(), new Collector()];
  if (body) sent.add(body);
  const send = (): unknown => (body ? outgoing.end(body) : incoming.on('data', sent.add).pipe(outgoing));
  // The plain proxy's agent writes the headers anew as it connects, and they would go twice if the body had begun.
  if (proxy && upstream.protocol === 'http:') outgoing.once('socket', send);
  else send();
  const abandon = (): void => void outgoing.destroy();
  reply.once('close', abandon);

  const answer = await answerTo(outgoing, proxy?.name);
  const headers = endToEnd(answer.headers);
  // With no length, the agent cannot see the end before the exchange is on disk.
  if (incoming.method !== 'HEAD') delete headers['content-length'];
  reply.writeHead(answer.statusCode ?? 502, headers);
  // Headers go out with the first bytes if those are here already, and otherwise by themselves.
  let firstByte: number | undefined;
  setImmediate(() => {
    if (firstByte === undefined && !answer.complete) reply.flushHeaders();
  });
  answer.on('data', (chunk: Buffer) => {
    firstByte ??= elapsed();
    received.add(chunk);
  });
  answer.pipe(reply, { end: false });
  await new Promise((resolve) => answer.on('error', logged("The provider's answer broke off")).once('close', resolve));
  reply.off('close', abandon);
  const relayed: Relayed = {
    answer,
    sent,
    received,
    cutOff: answer.complete ? undefined : reply.destroyed ? 'agent' : 'provider',
    timing: { started, first_byte_ms: firstByte ?? elapsed(), total_ms: elapsed() },
  };
  // The agent is often woken on this core, and would get the last bytes only once the work of masking was done.
  await delay(1);
  return relayed;
}

/** A proxy's refusal arrives as if it were the provider's answer, and must not be recorded as one. */
async function answerTo(outgoing: http.ClientRequest, proxy: string | undefined): Promise<http.IncomingMessage> {
  let tunnelStatus: number | undefined;
  outgoing.once('proxyConnect', ({ statusCode }: { statusCode?: number }) => (tunnelStatus = statusCode));
  const [answer] = (await once(outgoing, 'response').catch((error: unknown) => {
    throw proxy ? new Error(`through the proxy ${proxy}, ${messageOf(error)}`, { cause: error }) : error;
  })) as [http.IncomingMessage];
  if (!proxy || ((tunnelStatus ?? 200) === 200 && answer.statusCode !== 407)) return answer;
  outgoing.destroy();
  throw new Error(`the proxy ${proxy} refused with status ${answer.statusCode ?? 0}`);
}

function endToEnd(headers: http.IncomingHttpHeaders): http.OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}
