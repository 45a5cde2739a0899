import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeAction } from '../../src/core/action';
import { readToolCall } from '../../src/bridge/acp/actions';
import { mergeToolCall } from '../../src/bridge/acp/tool-call';
import { asOneLine, LineReader, parseMessage, RpcError } from '../../src/bridge/transport/wire';
import { fuzzing } from '../support/fuzz.mjs';

const holds = (...property) => fc.assert(fc.property(...property), fuzzing(300));
const objectOf = (keys, value) => fc.dictionary(fc.constantFrom(...keys), value);

test('a frame is a message or a JSON-RPC error, whatever it holds', () => {
  const json = objectOf(['id', 'method', 'params', 'result', '__proto__'], fc.jsonValue()).map((value) =>
    JSON.stringify(value),
  );
  holds(fc.oneof(fc.string(), json), (frame) => {
    let message;
    try {
      message = parseMessage(frame);
    } catch (error) {
      return void expect(error).toBeInstanceOf(RpcError);
    }
    expect(typeof message.method === 'string' || 'id' in message).toBe(true);
  });
});

test('messages come through whole, however they are laid out and wherever the stream is cut', () => {
  holds(fc.array(fc.jsonValue({ stringUnit: 'grapheme' })), fc.integer({ min: 1, max: 40 }), (values, size) => {
    const bytes = Buffer.from(values.map((value) => asOneLine(JSON.stringify(value, null, 2))).join('\n'));
    const received = [];
    const reader = new LineReader((line) => received.push(JSON.stringify(JSON.parse(line))));
    for (let at = 0; at < bytes.length; at += size) reader.push(bytes.subarray(at, at + size));
    reader.flush();
    expect(received).toEqual(values.map((value) => JSON.stringify(value)));
  });
});

test('any run of updates to a tool call can be read as an action', () => {
  const input = objectOf(
    ['command', 'args', 'cwd', 'path', 'file_path', 'content', 'server', 'tool', 'url'],
    fc.jsonValue(),
  );
  const listed = fc.array(
    objectOf(['type', 'path', 'oldText', 'newText', 'content'], fc.oneof(fc.constant('diff'), fc.jsonValue())),
  );
  const kind = fc.constantFrom('execute', 'edit', 'delete', 'move', 'read', 'search', 'fetch');
  const update = objectOf(
    ['kind', 'title', 'name', 'rawInput', 'content', 'locations', '_meta'],
    fc.oneof(kind, input, listed, fc.jsonValue()),
  );
  holds(fc.array(update, { minLength: 1, maxLength: 3 }), (updates) => {
    const { action } = readToolCall(updates.reduce(mergeToolCall, undefined), '/work');
    expect(describeAction(action)).toBeTypeOf('string');
  });
});
