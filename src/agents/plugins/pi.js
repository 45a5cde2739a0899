export default function belay(pi) {
  /** The sessions whose model has been told of Belay. */
  const opened = new Set();
  const who = (context) => ({ session_id: context.sessionManager.getSessionId(), cwd: context.cwd });
  const callOf = (event) => ({ tool_name: event.toolName, tool_input: event.input, tool_use_id: event.toolCallId });
  const tell = (event, context, fields) =>
    report(event, { ...who(context), ...fields }, (text) =>
      context.hasUI ? context.ui.notify(text, 'warning') : process.stderr.write(`${text}\n`),
    );

  pi.on('before_agent_start', async ({ prompt }, context) => {
    const { session_id } = who(context);
    const opening = opened.has(session_id) ? undefined : await tell('SessionStart', context);
    opened.add(session_id);
    const content = paragraphs(opening, await tell('UserPromptSubmit', context, { prompt }));
    return content ? { message: { customType: 'belay', content, display: false } } : undefined;
  });

  pi.on('tool_call', async (event, context) => {
    const reason = await refusalOf({ ...who(context), ...callOf(event) }, context.signal);
    return reason === undefined ? undefined : { block: true, reason };
  });

  pi.on('tool_result', async (event, context) => {
    const error = event.isError ? event.content.map((block) => block.text ?? '').join('') : undefined;
    const fields = { ...callOf(event), error, is_interrupt: context.signal?.aborted };
    const text = await tell(event.isError ? 'PostToolUseFailure' : 'PostToolUse', context, fields);
    if (!text) return undefined;
    return { content: [...event.content, { type: 'text', text }], structuredContent: event.structuredContent };
  });

  // After `agent_end`, a retry or a queued message may still follow.
  pi.on('agent_settled', (_event, context) => tell('Stop', context));

  pi.on('session_shutdown', async (_event, context) => {
    if (opened.delete(who(context).session_id)) await tell('SessionEnd', context);
  });
}
