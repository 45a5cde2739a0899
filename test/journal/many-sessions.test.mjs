import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { Governor } from '../../src/governor/governor';
import { findHome } from '../../src/storage/home';
import { hookOn, raiseThrottle, serve, socketsOf } from '../faults/rig.mjs';
import { belay } from '../support/belay.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { lines } from './rig.mjs';

test(
  "eight sessions destroy 1,000 of the person's files at once, and all are told and come back",
  { timeout: 600_000 },
  async () => {
    const box = makeSandbox();
    onTestFinished(() => box.remove());
    box.commit({ 'README.md': 'readme\n' });
    const names = Array.from({ length: 1000 }, (_, at) => `notes/${at % 10}/${at}.md`);
    const work = Object.fromEntries(names.map((name) => [name, lines(randomUUID(), 12)]));
    box.write(work);
    raiseThrottle(box);
    await serve(box);
    const hook = hookOn(socketsOf(box)[0], box);
    const ways = [
      (path) => fs.promises.rm(path),
      (path) => fs.promises.writeFile(path, ''),
      async (path) => {
        const file = await fs.promises.open(path, 'w');
        await sleep(2);
        await file.writeFile('stub\n').finally(() => file.close());
      },
    ];

    const untold = await Promise.all(
      Array.from({ length: 8 }, async (_, number) => {
        const [session, missed] = [`session-${number}`, []];
        await hook('UserPromptSubmit', session, { prompt: 'go on' });
        for (let at = number * 125; at < (number + 1) * 125; at += 5) {
          const tool = { tool_name: 'Bash', tool_input: { command: `chore ${at}` }, tool_use_id: randomUUID() };
          expect(await hook('PreToolUse', session, tool)).toBe('');
          for (const name of names.slice(at, at + 5)) await ways[at % 3](box.path(name));
          if (!(await hook('PostToolUse', session, tool)).includes('belay/loss')) missed.push(at);
        }
        return missed;
      }),
    );
    expect(untold.flat()).toEqual([]);

    const openLosses = async () => JSON.parse((await belay(box, ['status', '--json'])).stdout).losses;
    const listed = (await openLosses()).flatMap(({ items }) => items.map(({ path }) => path));
    expect(listed.sort()).toEqual(names.map((name) => box.path(name)).sort());
    const governor = new Governor(findHome(box.env));
    onTestFinished(() => governor.close());
    for (let losses; (losses = await openLosses()).length > 0;) {
      for (const { id } of losses) {
        expect((await governor.revert(box.workspace, { kind: 'undo', id })).failed).toEqual([]);
      }
    }
    expect(Object.fromEntries(names.map((name) => [name, box.read(name)]))).toEqual(work);
  },
);
