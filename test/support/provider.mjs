import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { decompress } from 'fzstd';
import { anthropicMessages, geminiAnswer, geminiStream, openaiChat, openaiResponses } from './provider-formats.mjs';

const STREAMS = [
  ['/messages', anthropicMessages],
  ['/responses', openaiResponses],
  ['/chat/completions', openaiChat],
  [':streamGenerateContent', geminiStream],
];

/** Titles and summaries must not use up a step. They offer no tools, except for codex-acp's title request. */
const isSideRequest = (body, text) => !body.tools?.length || text.includes('very short title');

function toTurn(step = 'Done.') {
  return typeof step === 'string' ? { calls: [], text: step } : { calls: [step].flat() };
}

/**
 * A model provider on a free loopback port. Each turn of the conversation takes the next step of the script: a tool
 * call `{ name, input }`, a list of parallel calls, a text that ends the turn, or a function, which may be async,
 * from the request to one of those. With no step left it says "Done." The caller must await `close()`.
 */
export async function startProvider(steps = []) {
  const script = [...steps];
  const requests = [];

  async function answer(incoming, response) {
    const bytes = await buffer(incoming);
    const text = Buffer.from(incoming.headers['content-encoding'] === 'zstd' ? decompress(bytes) : bytes).toString();
    const body = text ? JSON.parse(text) : {};
    const path = incoming.url.split('?')[0];
    const encode = incoming.method === 'POST' && STREAMS.find(([ending]) => path.endsWith(ending))?.[1];
    const isTurn = Boolean(encode) && !isSideRequest(body, text);
    const request = { method: incoming.method, url: incoming.url, headers: incoming.headers, text, body, isTurn };
    const id = requests.push(request);

    const json = (status, value) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    if (/count_?tokens$/i.test(path)) return json(200, { input_tokens: 10, totalTokens: 10 });
    if (path.endsWith(':generateContent')) return json(200, geminiAnswer(toTurn()));
    if (!encode) return json(404, { error: { message: `The scripted provider does not serve ${path}.` } });

    const step = isTurn ? script.shift() : undefined;
    const turn = toTurn(typeof step === 'function' ? await step(request) : step);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of encode({ ...turn, id, model: body.model })) response.write(event);
    response.end();
  }

  // An error in a step is left unhandled, so that it fails the test run.
  const server = createServer((incoming, response) => answer(incoming, response).finally(() => response.end()));
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Every request so far, side requests included. */
    requests,
    /** The body of the latest turn's request, which holds all that the model has been told. */
    conversation: () => requests.findLast(({ isTurn }) => isTurn)?.text ?? '',
    add: (...more) => script.push(...more),
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
