// A real bridge, governor and socket, with the test as the client and, through puppet.mjs, as the agent.
import { EventEmitter, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { Bridge } from '../../src/bridge/bridge';
import { Governor } from '../../src/governor/governor';
import { Host } from '../../src/host/host';
import { handleHook } from '../../src/hooks/handle';
import { findHome } from '../../src/storage/home';
import { dirtySandbox } from '../governor/rig.mjs';

export const TOKEN = 'a-token-for-tests-only';
export const PATIENCE = { timeout: 30_000 };
export const PUPPET = [process.execPath, fileURLToPath(new URL('puppet.mjs', import.meta.url))];
export const SESSION = 'one';
export const OPTIONS = [
  { optionId: 'always', name: 'Always', kind: 'allow_always' },
  { optionId: 'once', name: 'Once', kind: 'allow_once' },
  { optionId: 'no', name: 'No', kind: 'reject_once' },
];

/** The last code that the client was shown. */
export const codeIn = (text) => [...text.matchAll(/send (\w{6}) as your next message/g)].at(-1)?.[1];

export const execute = (command) => ({ kind: 'execute', title: command, rawInput: { command } });

export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // Where nothing reaps orphans, one that has ended stays listed.
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** `asksIn` is "editor" for a queue at which the test is the person. Everything ends with the test. */
export async function startBridge({ asksIn = 'none', policy, ...options } = {}) {
  const sandbox = dirtySandbox();
  if (policy) sandbox.write({ [join(sandbox.belayHome, 'policy.json')]: JSON.stringify(policy) });
  let offset = 0;
  const governor = new Governor(findHome(sandbox.env), undefined, () => Date.now() + offset);
  const host = new Host(governor, asksIn, handleHook);
  const bridge = new Bridge({
    ...{ host, agent: 'puppet', command: PUPPET, cwd: sandbox.root, env: sandbox.env },
    ...{ address: '127.0.0.1', port: 0, token: TOKEN, allowedOrigins: [] },
    ...options,
  });
  const lines = [];
  bridge.on('log', (line) => lines.push(line));
  onTestFinished(async () => {
    await bridge.close();
    governor.close();
  });
  await bridge.listen();
  const rig = {
    sandbox,
    governor,
    bridge,
    host,
    lines,
    approvals: host.approvals,
    advance: (ms) => (offset += ms),
    nextRequest: async () => host.approvals.waiting[0] ?? (await once(host.approvals, 'asked'))[0],
    /** Oldest first. */
    log: () => governor.stores.ledger.read((ledger) => [...ledger.latest(1000)]) ?? [],
    connect: (how) => connect(bridge.url, how),
    /** A connection with a session open in the workspace. */
    async converse(result) {
      const talk = await rig.connect();
      await talk.call('session/new', { cwd: sandbox.workspace, mcpServers: [] }, { sessionId: SESSION, ...result });
      return talk;
    },
  };
  return rig;
}

export const dialogsIn = ({ client }) => client.all.filter(({ method }) => method === 'session/request_permission');
export const violations = (rig) =>
  rig.governor.stores.ledger.read((ledger) => ledger.trustState('puppet', rig.sandbox.workspace)).violations.length;

/** A bridge and one conversation on it. */
export async function start(options) {
  const rig = await startBridge(options);
  return [rig, await rig.converse()];
}

/** The messages that one side has got. */
function inbox() {
  const [all, unread, events] = [[], [], new EventEmitter()];
  return {
    all,
    put(message) {
      all.push(message);
      unread.push(message);
      events.emit('message');
    },
    /** The first unread message with this method, or else the response with this id. */
    async take(wanted) {
      for (;;) {
        const at = unread.findIndex(({ method, id }) => (method ?? id) === wanted);
        if (at >= 0) return unread.splice(at, 1)[0];
        await once(events, 'message');
      }
    },
  };
}

/** Rejects with `{ status, reason }` if the bridge refuses. */
export async function connect(url, { protocols, headers = { Authorization: `Bearer ${TOKEN}` }, ...options } = {}) {
  const socket = new WebSocket(url, protocols, { headers, ...options });
  const [client, agent] = [inbox(), inbox()];
  const heard = [];
  socket.on('message', (data) => {
    const message = JSON.parse(data);
    if (message.method !== '_test/heard') return client.put(message);
    heard.push(message.params.line);
    agent.put(JSON.parse(message.params.line));
  });
  const closed = new Promise((resolve) => socket.on('close', (code, reason) => resolve([code, String(reason)])));
  await new Promise((resolve, reject) => {
    socket.on('open', resolve).on('error', reject);
    socket.on('unexpected-response', (_request, response) =>
      response.once('data', (reason) => reject({ status: response.statusCode, reason: String(reason) })),
    );
  });

  let lastId = 0;
  const frame = (message) => JSON.stringify({ jsonrpc: '2.0', ...message });
  client.send = (message) => socket.send(frame(message));
  const order = (name, params) => client.send({ method: `_test/${name}`, params });
  agent.write = (...chunks) => order('write', { chunks: chunks.map((chunk) => Buffer.from(chunk).toString('base64')) });
  agent.send = (message) => agent.write(`${frame(message)}\n`);
  for (const side of [client, agent]) {
    side.request = (method, params, id = ++lastId) => {
      side.send({ id, method, params: { sessionId: SESSION, ...params } });
      return side.take(id);
    };
    side.answer = async (method, result = {}) => {
      const request = await side.take(method);
      side.send({ id: request.id, result });
      return request;
    };
  }

  const talk = {
    socket,
    client,
    agent,
    closed,
    order,
    /** The lines that the agent has read. */
    heard,
    update: (update) => agent.send({ method: 'session/update', params: { sessionId: SESSION, update } }),
    report: (toolCallId, fields) => talk.update({ sessionUpdate: 'tool_call_update', toolCallId, ...fields }),
    /** A client's request that the agent answers. Gives what the agent got, and the client's reply. */
    async call(method, params, result) {
      const [reply, got] = await Promise.all([client.request(method, params), agent.answer(method, result)]);
      return { got: got.params, reply };
    },
    /** A whole turn in which the agent does nothing. Gives the prompt as the agent got it. */
    async prompt(...blocks) {
      const prompt = blocks.map((block) => (typeof block === 'string' ? { type: 'text', text: block } : block));
      return (await talk.call('session/prompt', { prompt }, { stopReason: 'end_turn' })).got.prompt;
    },
    /** The agent asks permission. Gives the id of the option selected, "cancelled", or the error. */
    async ask(call, { toolCallId = `call-${++lastId}`, options = OPTIONS, id } = {}) {
      const toolCall = { toolCallId, ...(typeof call === 'string' ? execute(call) : call) };
      const { result, error } = await agent.request('session/request_permission', { toolCall, options }, id);
      return error ?? result.outcome.optionId ?? result.outcome.outcome;
    },
    /** Answers the next dialog, and gives what it showed. */
    async click(optionId) {
      return (await client.answer('session/request_permission', { outcome: { outcome: 'selected', optionId } })).params;
    },
    /** All the text that the client has been shown. */
    shown: () => client.all.map(({ params }) => params?.update?.content?.text ?? '').join(''),
    async describe() {
      order('describe');
      return (await client.take('_test/description')).params;
    },
  };
  return talk;
}
