// OpenCode 1 calls `server`, and OpenCode 2 calls `setup`.
export default { id: 'belay', server: Belay, setup };

/** Gives a session's fields for a payload. A sub-agent has a session of its own, and goes under its parent's. */
function identifier(lookUp) {
  const known = new Map();
  return async function who(id) {
    if (!known.has(id)) {
      const { parent, cwd } = await lookUp(id);
      known.set(id, parent ? { ...(await who(parent)), agent_id: id } : { session_id: id, cwd });
    }
    return known.get(id);
  };
}

/** A call that waits for the person is withdrawn when its session stops. */
function withdrawals() {
  const waiting = new Map();
  return {
    signalOf(id) {
      if (!waiting.has(id)) waiting.set(id, new AbortController());
      return waiting.get(id).signal;
    },
    withdraw(id) {
      waiting.get(id)?.abort();
      waiting.delete(id);
    },
  };
}

function reportEnd(call, error, warn) {
  const failure = { error, is_interrupt: /abort|interrupt|rejected permission/i.test(error?.split('\n')[0] ?? '') };
  return report(error ? 'PostToolUseFailure' : 'PostToolUse', { ...call, ...failure }, warn);
}

export async function Belay({ client, directory }) {
  const who = identifier(async (id) => ({
    parent: (await client.session.get({ path: { id } })).data?.parentID,
    cwd: directory,
  }));
  /** The sessions whose model has been told of Belay. */
  const opened = new Set();
  /** The calls that were let through and have not ended, by id. */
  const running = new Map();
  const waiting = withdrawals();
  /** What the model could not be told at once, since the result of a tool that threw cannot be added to. */
  const untold = new Map();
  /** OpenCode does not wait for a plugin to handle an event, so what follows one waits here. */
  let events = Promise.resolve();

  const warn = (message) => void client.tui.showToast({ body: { message, variant: 'warning' } }).catch(() => undefined);

  function withUntold(id, ...texts) {
    const text = paragraphs(untold.get(id), ...texts);
    untold.delete(id);
    return text;
  }

  async function finish(callId, error) {
    const call = running.get(callId);
    return running.delete(callId) ? reportEnd(call, error, warn) : undefined;
  }

  async function handle({ type, properties: { part, sessionID } }) {
    if (type === 'session.idle') return report('Stop', await who(sessionID), warn);
    const text = await finish(part.callID, part.state.error || 'The tool failed.');
    untold.set(part.sessionID, withUntold(part.sessionID, text));
  }

  return {
    async 'chat.message'({ sessionID }, { message, parts }) {
      await events;
      const session = await who(sessionID);
      if (session.agent_id) return;
      const opening = opened.has(sessionID) ? undefined : await report('SessionStart', session, warn);
      opened.add(sessionID);
      const prompt = paragraphs(...parts.map((part) => !part.synthetic && part.text));
      const source = parts.length > 0 && parts.every((part) => part.synthetic) ? 'system' : 'user';
      const text = withUntold(
        sessionID,
        opening,
        await report('UserPromptSubmit', { ...session, prompt, source }, warn),
      );
      // Parts are kept in the order of their ids.
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}z`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: 'text', text, synthetic: true });
    },

    async 'tool.execute.before'({ tool, sessionID, callID }, { args }) {
      await events;
      const call = { ...(await who(sessionID)), tool_name: tool, tool_input: args, tool_use_id: callID };
      const refusal = await refusalOf(call, waiting.signalOf(sessionID));
      if (refusal !== undefined) throw new Error(refusal);
      running.set(callID, call);
    },

    async 'tool.execute.after'({ sessionID, callID }, result) {
      const exit = result?.metadata?.exit;
      const told = await finish(callID, exit ? `Exit code ${exit}\n${result.output}` : undefined);
      const text = result && withUntold(sessionID, told);
      if (!text) return;
      // An MCP tool's result is still in MCP's form.
      if (Array.isArray(result.content)) result.content.push({ type: 'text', text });
      else result.output = paragraphs(result.output, text);
    },

    async event({ event }) {
      const { type, properties } = event;
      const hasThrown = type === 'message.part.updated' && properties.part.state?.status === 'error';
      if (type === 'session.idle') waiting.withdraw(properties.sessionID);
      else if (!hasThrown) return;
      events = events.then(() => handle(event)).catch((error) => warn(`Belay's plugin failed: ${error.message}`));
    },

    async dispose() {
      await events;
      for (const id of opened) await report('SessionEnd', await who(id), warn);
    },
  };
}

async function setup(context) {
  const who = identifier(async (sessionID) => {
    const { parentID, location } = await context.session.get({ sessionID });
    return { parent: parentID, cwd: location.directory };
  });
  /** For each session of this folder, what goes with its system prompt: Belay's opening, and the notices of this turn. */
  const told = new Map();
  const waiting = withdrawals();
  const listening = new AbortController();
  let events = Promise.resolve();

  // A server's plugin has no way to show the person anything.
  const warn = (message) => console.error(message);
  const callOf = async ({ sessionID, tool, input, id }) => ({
    ...(await who(sessionID)),
    ...{ tool_name: tool, tool_input: input, tool_use_id: id },
  });

  await context.session.hook('prompt', async ({ sessionID, prompt }) => {
    await events;
    const session = await who(sessionID);
    if (session.agent_id) return void told.set(sessionID, []);
    told.set(sessionID, [told.get(sessionID)?.[0] ?? (await report('SessionStart', session, warn))]);
    const notice = await report('UserPromptSubmit', { ...session, prompt: prompt.text, source: 'user' }, warn);
    prompt.text = paragraphs(prompt.text, notice);
  });

  await context.session.hook('context', async ({ sessionID, system }) => {
    await events;
    const text = paragraphs(...(told.get(sessionID) ?? []));
    if (text) system.push({ type: 'text', text });
  });

  await context.tool.hook('execute.before', async (event) => {
    await events;
    const refusal = await refusalOf(await callOf(event), waiting.signalOf(event.sessionID));
    if (refusal !== undefined) throw new Error(refusal);
  });

  await context.tool.hook('execute.after', async (event) => {
    const { result, error } = event;
    const { exit, output, status, shellID } = result?.output ?? {};
    const tool_response = { backgroundTaskId: status === 'running' ? shellID : undefined };
    const failure = error ? error.message || 'The tool failed.' : exit ? `Exit code ${exit}\n${output}` : undefined;
    const text = await reportEnd({ ...(await callOf(event)), tool_response }, failure, warn);
    if (!text) return;
    if (error) return void (error.message = paragraphs(error.message, text));
    const { content = JSON.stringify(result.output ?? '') } = result;
    const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
    event.result = { ...result, content: [...parts, { type: 'text', text }] };
  });

  async function handle({ type, data: { sessionID, item } }) {
    const session = await who(sessionID);
    if (type !== 'session.inbox.enqueued') return report('Stop', session, warn);
    const task = item.payload.metadata?.shellID;
    const prompt = task && `<task-notification><task-id>${task}</task-id><status>completed</status>`;
    told.get(sessionID).push(await report('UserPromptSubmit', { ...session, prompt, source: 'system' }, warn));
  }

  async function listen() {
    for await (const event of context.event.subscribe({ signal: listening.signal })) {
      const hasStopped = /^session\.execution\.(?:succeeded|failed|interrupted)$/.test(event.type);
      const isWakeUp = event.type === 'session.inbox.enqueued' && event.data.item.type === 'synthetic';
      if (hasStopped) waiting.withdraw(event.data.sessionID);
      // The events of every folder come here.
      if (!(hasStopped || isWakeUp) || !told.has(event.data.sessionID)) continue;
      events = events.then(() => handle(event)).catch((error) => warn(`Belay's plugin failed: ${error.message}`));
    }
  }
  listen().catch((error) => listening.signal.aborted || warn(`Belay's plugin hears no events: ${error.message}`));

  return async () => {
    listening.abort();
    await events;
    for (const id of told.keys()) if (!(await who(id)).agent_id) await report('SessionEnd', await who(id), warn);
  };
}
