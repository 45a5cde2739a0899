export async function Belay({ client, directory }) {
  const identities = new Map();
  /** The sessions whose model has been told of Belay. */
  const opened = new Set();
  /** The calls that were let through and have not ended, by id. */
  const running = new Map();
  /** For each session, what withdraws the calls that wait for the person. */
  const waiting = new Map();
  /** What the model could not be told at once, since the result of a tool that threw cannot be added to. */
  const untold = new Map();
  /** OpenCode does not wait for a plugin to handle an event, so what follows one waits here. */
  let events = Promise.resolve();

  const warn = (message) => void client.tui.showToast({ body: { message, variant: 'warning' } }).catch(() => undefined);

  /** A sub-agent has a session of its own, and goes under its parent's. */
  async function identify(id) {
    const parent = (await client.session.get({ path: { id } })).data?.parentID;
    return parent ? { ...(await who(parent)), agent_id: id } : { session_id: id, cwd: directory };
  }

  async function who(id) {
    if (!identities.has(id)) identities.set(id, await identify(id));
    return identities.get(id);
  }

  function withUntold(id, ...texts) {
    const text = paragraphs(untold.get(id), ...texts);
    untold.delete(id);
    return text;
  }

  async function finish(callId, error) {
    const call = running.get(callId);
    if (!running.delete(callId)) return undefined;
    const failure = { error, is_interrupt: /abort|rejected permission/i.test(error ?? '') };
    return report(error ? 'PostToolUseFailure' : 'PostToolUse', { ...call, ...failure }, warn);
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
      const text = withUntold(sessionID, opening, await report('UserPromptSubmit', { ...session, prompt }, warn));
      // Parts are kept in the order of their ids.
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}z`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: 'text', text, synthetic: true });
    },

    async 'tool.execute.before'({ tool, sessionID, callID }, { args }) {
      await events;
      const call = { ...(await who(sessionID)), tool_name: tool, tool_input: args, tool_use_id: callID };
      if (!waiting.has(sessionID)) waiting.set(sessionID, new AbortController());
      const refusal = await refusalOf(call, waiting.get(sessionID).signal);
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
      if (type === 'session.idle') {
        waiting.get(properties.sessionID)?.abort();
        waiting.delete(properties.sessionID);
      } else if (!hasThrown) return;
      events = events.then(() => handle(event)).catch((error) => warn(`Belay's plugin failed: ${error.message}`));
    },

    async dispose() {
      await events;
      for (const id of opened) await report('SessionEnd', await who(id), warn);
    },
  };
}
