import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { Masker } from '../../src/cassette/masker';
import { Cassette } from '../../src/cassette/file/reader';
import { CassetteWriter } from '../../src/cassette/file/writer';
import { anthropicMessages, geminiAnswer, openaiChat, openaiResponses } from '../support/provider-formats.mjs';
import { makeSandbox } from '../support/sandbox.mjs';

/** Real Gemini streams its text in pieces too. */
const geminiPieces = ({ calls, text }) =>
  (calls.length > 0 ? [{ calls }] : text.match(/.{1,24}/gsu).map((piece) => ({ calls, text: piece }))).map(
    (turn) => `data: ${JSON.stringify(geminiAnswer(turn))}\r\n\r\n`,
  );

export const FORMATS = {
  anthropic: anthropicMessages,
  responses: openaiResponses,
  chat: openaiChat,
  gemini: geminiPieces,
};

/** `answer` is a text, a tool call or a list of calls. */
export function streamOf(answer, format = 'anthropic', id = 1) {
  const turn = typeof answer === 'string' ? { calls: [], text: answer } : { calls: [answer].flat() };
  return FORMATS[format]({ ...turn, id, model: 'model-1' }).join('');
}

export const bash = (command, description = 'A step') => ({ name: 'Bash', input: { command, description } });
export const asking = (content, more) => ({ model: 'model-1', messages: [{ role: 'user', content }], ...more });

export function exchangeOf(body, answer, { format, id, ...response } = {}) {
  return {
    request: {
      method: 'POST',
      path: '/v1/messages',
      body: typeof body === 'string' ? asking(body) : body,
      body_kind: 'json',
    },
    response: {
      status: 200,
      headers: [['content-type', 'text/event-stream']],
      body: streamOf(answer, format, id),
      body_kind: 'text',
      ...response,
    },
  };
}

export function writeCassette(file, exchanges, origin = {}) {
  const writer = new CassetteWriter(file, origin, new Masker());
  for (const exchange of exchanges) writer.append(exchange);
  writer.close();
  return file;
}

/** A sandbox that ends with the test, and can make cassettes. */
export function testSandbox(workspaceName) {
  const sandbox = makeSandbox(workspaceName);
  onTestFinished(() => sandbox.remove());
  let count = 0;
  const newFile = () => join(sandbox.root, `${count++}.cassette.json`);
  return {
    ...sandbox,
    newFile,
    cassette: (exchanges, origin) => new Cassette(writeCassette(newFile(), exchanges, origin)),
  };
}

/** A provider on loopback that ends with the test. `answer` gets the response, and the request with its `body`. */
export async function startUpstream(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(Object.assign(request, { body: await buffer(request) }));
    await answer(response, request);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}

export const post = (base, body, { path = '/v1/messages', headers, signal } = {}) =>
  fetch(base + path, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: Buffer.isBuffer(body) ? body : JSON.stringify(typeof body === 'string' ? asking(body) : body),
    signal,
  });
