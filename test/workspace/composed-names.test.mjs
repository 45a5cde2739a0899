import { expect, onTestFinished, test, vi } from 'vitest';
import { splitAtNul } from '../../src/storage/disk/byte-names';
import { diskView } from '../../src/storage/disk/disk-view';
import { walk } from '../../src/workspace/disk/walk';
import { makeSandbox } from '../support/sandbox.mjs';

const [DECOMPOSED, COMPOSED] = ['NFD', 'NFC'].map((form) => 'données'.normalize(form));

test.each([
  ['darwin', COMPOSED],
  ['linux', DECOMPOSED],
])('on %s, a name has one spelling, whether the disk or git gives it', (platform, name) => {
  const sandbox = makeSandbox();
  sandbox.write({ [DECOMPOSED]: '' });
  const system = vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  onTestFinished(() => (system.mockRestore(), sandbox.remove()));
  const walked = [];
  walk(sandbox.workspace, 10, (path) => void walked.push(path));
  expect([...walked, diskView.realPath(sandbox.path(DECOMPOSED))]).toEqual([sandbox.path(name), sandbox.path(name)]);
  expect([...diskView.list(sandbox.workspace), ...splitAtNul(Buffer.from(`${DECOMPOSED}\0`))]).toEqual([name, name]);
});
