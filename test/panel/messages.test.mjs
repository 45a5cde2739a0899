import { expect, test, vi } from 'vitest';
import { HANDLERS } from '../../src/editor/panel/handlers';

// A malformed request must be turned away before it reaches the editor, so there is none to reach.
vi.mock('vscode', () => ({ ThemeIcon: class {} }));

const send = (name, params) => () => HANDLERS.find((handler) => handler.name === name).run(params, {});

test.each(HANDLERS.map(({ name }) => name))('"%s" refuses what it does not know', (name) => {
  for (const params of [7, [], { approve: true }]) expect(send(name, params)).toThrow(`"${name}" request is malformed`);
});

test.each([
  ['run', { command: 'workbench.action.terminal.new' }, 'command'],
  ['verdicts', { filter: { result: '1 OR 1' } }, 'filter.result'],
  ['verdicts', { filter: { text: 'x'.repeat(501) } }, 'filter.text'],
  ['verdicts', { filter: {}, before: '9' }, 'before'],
  ['undo', { id: 'v', path: ['/a'] }, 'path'],
  ['trust', { period: 'year' }, 'period'],
])('"%s" names the fault in %j', (name, params, field) => {
  expect(send(name, params)).toThrow(`at ${field}`);
});
