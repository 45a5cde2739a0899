// How each provider streams one turn: its tool calls, or else its text. Each function returns the events in order.
const named = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
const unnamed = (event) => `data: ${JSON.stringify(event)}\n\n`;

/** Real providers cut their deltas anywhere, even inside a path. */
const pieces = (text) => text.match(/.{1,24}/gsu) ?? [];

export function anthropicMessages({ calls, text, id, model }) {
  const usage = { input_tokens: 10, output_tokens: 5 };
  const blocks = calls.map(({ name, input }, index) => ({
    block: { type: 'tool_use', id: `toolu_${id}_${index}`, name, input: {} },
    deltas: pieces(JSON.stringify(input)).map((piece) => ({ type: 'input_json_delta', partial_json: piece })),
  }));
  if (calls.length === 0) {
    blocks.push({
      block: { type: 'text', text: '' },
      deltas: pieces(text).map((piece) => ({ type: 'text_delta', text: piece })),
    });
  }
  return [
    {
      type: 'message_start',
      message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage },
    },
    ...blocks.flatMap(({ block, deltas }, index) => [
      { type: 'content_block_start', index, content_block: block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ].map(named);
}

export function openaiResponses({ calls, text, id, model }) {
  const response = { id: `resp_${id}`, model };
  const output = calls.map(({ name, input }, index) => ({
    id: `item_${id}_${index}`,
    call_id: `call_${id}_${index}`,
    status: 'completed',
    name,
    ...(typeof input === 'string'
      ? { type: 'custom_tool_call', input }
      : { type: 'function_call', arguments: JSON.stringify(input) }),
  }));
  const events = [{ type: 'response.created', response }];
  if (calls.length === 0) {
    const message = { type: 'message', id: `msg_${id}`, role: 'assistant' };
    const place = { output_index: 0, content_index: 0, item_id: message.id };
    events.push(
      { type: 'response.output_item.added', output_index: 0, item: { ...message, content: [] } },
      ...pieces(text).map((delta) => ({ type: 'response.output_text.delta', ...place, delta })),
    );
    output.push({ ...message, content: [{ type: 'output_text', text }] });
  }
  const usage = { input_tokens: 10, output_tokens: 5, total_tokens: 15 };
  return [
    ...events,
    ...output.map((item, index) => ({ type: 'response.output_item.done', output_index: index, item })),
    { type: 'response.completed', response: { ...response, status: 'completed', output, usage } },
  ].map(named);
}

export function openaiChat({ calls, text, id, model }) {
  const chunk = (delta, finish = null) =>
    unnamed({
      id: `chat_${id}`,
      object: 'chat.completion.chunk',
      created: 1,
      model,
      choices: [{ index: 0, delta, finish_reason: finish }],
    });
  const callDeltas = calls.flatMap(({ name, input }, index) => [
    { tool_calls: [{ index, id: `call_${id}_${index}`, type: 'function', function: { name, arguments: '' } }] },
    ...pieces(JSON.stringify(input)).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
  ]);
  const deltas = calls.length > 0 ? callDeltas : pieces(text).map((content) => ({ content }));
  return [
    ...[{ role: 'assistant' }, ...deltas].map((delta) => chunk(delta)),
    chunk({}, calls.length > 0 ? 'tool_calls' : 'stop'),
    'data: [DONE]\n\n',
  ];
}

export function geminiAnswer({ calls, text }) {
  const parts =
    calls.length > 0 ? calls.map(({ name, input }) => ({ functionCall: { name, args: input } })) : [{ text }];
  return {
    candidates: [{ index: 0, finishReason: 'STOP', content: { role: 'model', parts } }],
    usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 },
  };
}

export const geminiStream = (turn) => [unnamed(geminiAnswer(turn))];
