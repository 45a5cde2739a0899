import type { Readable, Writable } from 'node:stream';
import { text as readText } from 'node:stream/consumers';
import { WebSocket } from 'ws';
import { messageOf, truncate } from '../../core/text';
import { errorCode } from '../../storage/files';
import { asOneLine, LineReader, MAX_FRAME_BYTES, SUBPROTOCOL } from './wire';

const HANDSHAKE_MS = 15_000;
const NORMAL_CLOSURE = 1000;
const PAUSE_AT_BYTES = 2 ** 20;
/** A judged request is written out again, and may grow a little. */
const MAX_INCOMING_BYTES = 2 * MAX_FRAME_BYTES;

/** Joins a client's stdio to a bridge. Resolves once the input ends, and rejects if the bridge ends first. */
export function joinBridge(url: URL, token: string, input: Readable, output: Writable): Promise<void> {
  const headers = { Authorization: `Bearer ${token}` };
  const socket = new WebSocket(url, SUBPROTOCOL, {
    headers,
    handshakeTimeout: HANDSHAKE_MS,
    maxPayload: MAX_INCOMING_BYTES,
  });
  const joined = new Promise<void>((resolve, reject) => {
    const lines = new LineReader((line) =>
      socket.send(line, () => {
        if (socket.bufferedAmount < PAUSE_AT_BYTES) input.resume();
      }),
    );
    socket.on('open', () => {
      input.on('error', reject).on('data', (chunk: Buffer) => {
        try {
          lines.push(chunk);
          if (socket.bufferedAmount >= PAUSE_AT_BYTES) input.pause();
        } catch (error) {
          reject(new Error(messageOf(error)));
        }
      });
      input.on('end', () => {
        lines.flush();
        socket.close(NORMAL_CLOSURE);
      });
    });
    socket.on('message', (data: Buffer) => {
      if (!output.write(`${asOneLine(data.toString())}\n`)) socket.pause();
    });
    output.on('drain', () => socket.resume());

    socket.on('unexpected-response', (_request, response) => {
      const refuse = (reason: string): void =>
        reject(
          new Error(`The bridge refused the connection (${response.statusCode ?? 0}). ${truncate(reason.trim(), 500)}`),
        );
      readText(response).then(refuse, () => refuse(''));
    });
    socket.on('error', (error) => {
      const why = errorCode(error) === 'ECONNREFUSED' ? 'nothing is listening there.' : messageOf(error);
      reject(new Error(`Cannot reach a bridge at ${url.origin}: ${why}`));
    });
    socket.on('close', (_code, reason) => {
      if (input.readableEnded) resolve();
      else reject(new Error(`The bridge closed the connection. ${reason.toString()}`.trim()));
    });
  });
  return joined.finally(() => {
    socket.terminate();
    input.destroy();
  });
}
