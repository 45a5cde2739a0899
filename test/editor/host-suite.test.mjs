import { expect, test } from 'vitest';
import { runHostSuite } from '../support/host-suite.mjs';
import { makeSandbox } from '../support/sandbox.mjs';

const sandbox = makeSandbox();
sandbox.commit({ 'notes.txt': 'committed\n' });
const results = await runHostSuite(sandbox).finally(sandbox.remove);

for (const { name, failure } of results) test(name, () => expect(failure).toBeUndefined());
