import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isDamage } from '../../src/storage/damage';
import { belay, claudeSession, runProgram, CLI } from '../support/belay.mjs';
import { post, serve, socketsOf } from '../faults/rig.mjs';
import { lines, makeShop } from './rig.mjs';

const MIB = 2 ** 20;
const storedBytes = (shop) =>
  fs
    .readdirSync(`${shop.belayHome}/snapshots/objects`, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .reduce((sum, entry) => sum + fs.statSync(`${entry.parentPath}/${entry.name}`).size, 0);

describe('what is not covered', () => {
  test('a file that is too large is shown, its loss is told, and undo names it and exits 1', async () => {
    const shop = makeShop();
    shop.run('truncate -s 300M data/dump.bin');
    const agent = claudeSession(shop);
    await agent.start();
    for (const command of ['status', 'doctor'])
      expect((await belay(shop, [command])).stdout).toContain('data/dump.bin (300 MiB): it is larger than 256 MiB');

    const call = { tool_name: 'Bash', tool_input: { command: 'chore' }, tool_use_id: 'a' };
    await agent.hook('PreToolUse', call);
    shop.run('rm -r data');
    const { hookSpecificOutput, systemMessage } = JSON.parse((await agent.hook('PostToolUse', call)).stdout);
    expect(hookSpecificOutput.additionalContext).toMatch(
      /^belay\/loss: .*There is no copy of data\/dump.bin, because it is larger/,
    );
    expect(systemMessage).toContain('Belay has no copy of 1 of them.');
    expect(await belay(shop, ['undo'])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/Restored 1 file[^]*Could not put back data\/dump.bin: .*256 MiB/),
    });

    const [{ id }] = JSON.parse((await belay(shop, ['status', '--json'])).stdout).losses;
    expect((await belay(shop, ['undo'])).code).toBe(1);
    await belay(shop, ['undo', '--dismiss', id]);
    expect((await shop.protection()).losses).toEqual([]);
  });

  test('a folder with too many files keeps its source and databases, and its loss is told', async () => {
    const shop = makeShop();
    shop.run('mkdir -p uploads/all; seq 9 > uploads/tool.py; cd uploads/all; seq 20100 | xargs touch; echo x > 1');
    await shop.prompt();
    expect((await shop.protection()).notCovered).toMatchObject([
      { path: shop.path('uploads'), why: 'it holds too many files' },
    ]);
    expect((await shop.unseen('touch uploads/new')).lost).toEqual([]);
    expect((await shop.unseen('rm -r uploads')).lost).toEqual(['uploads deleted', 'uploads/tool.py deleted']);
    expect(await shop.undo()).toMatchObject({
      restored: [shop.path('uploads/tool.py')],
      failed: [{ path: shop.path('uploads') }],
    });
  });

  test.each(['before', 'after'])(
    'a project is covered if its virtual environment was made in it, %s its source',
    async (when) => {
      const shop = makeShop();
      const environment = 'mkdir -p tool/lib/python3/site-packages; echo home = /usr > tool/pyvenv.cfg';
      const steps = [
        `${environment}; seq 9 > tool/lib/python3/site-packages/six.py`,
        'mkdir -p tool; seq 50 > tool/main.py',
      ];
      await shop.prompt();
      for (const step of when === 'before' ? steps : steps.toReversed()) {
        await shop.person(step);
        await shop.unseen('true');
      }
      expect((await shop.unseen('rm -r tool/main.py tool/lib')).lost).toEqual(['tool/main.py deleted']);
      await shop.undo();
      expect(shop.read('tool/main.py')).toMatch(/^1\n[^]*50\n$/);
      expect(shop.exists('tool/lib/python3/site-packages/six.py')).toBe(false);
    },
  );

  test('where git fails, that is shown, and the files are saved all the same', async () => {
    const shop = makeShop();
    shop.run('echo junk > .git/index');
    expect((await shop.unseen('rm NOTES.md')).lost).toEqual(['NOTES.md deleted']);
    expect((await shop.protection()).notCovered).toMatchObject([
      { path: shop.workspace, why: expect.stringContaining('git failed') },
    ]);
    await shop.undo();
    expect(shop.read('NOTES.md')).toBe(lines('my notes'));
  });

  test('work in the 55th nested repository, and a name that is not UTF-8, are covered', async () => {
    const shop = makeShop();
    shop.run(
      String.raw`git init -q --template= r0; for n in $(seq 54); do cp -r r0 r$n; done; for r in r*; do echo $r > $r/mine; done; mkdir $'d\xff'; echo é > $'d\xff/caf\xe9.csv'`,
    );
    expect((await shop.unseen(String.raw`rm -r r*/mine $'d\xff'`)).lost).toHaveLength(56);
    expect((await shop.undo()).failed).toEqual([]);
    shop.run(String.raw`test "$(cat r54/mine r9/mine $'d\xff/caf\xe9.csv')" = $'r54\nr9\né'`);
  });
});

describe('a full store', () => {
  const policy = { snapshots: { maxMegabytes: 3 }, rules: { 'lose-work': 'observe' } };

  test("source comes before bulk data, and the agent's scratch goes unsaved and unasked", async () => {
    const shop = makeShop({ policy });
    shop.write({ 'uploads/a.jpg': randomBytes(2 * MIB), 'big.ipynb': randomBytes(2 * MIB) });
    await shop.unseen('mkdir scratch; head -c 2000000 /dev/urandom > scratch/big');
    const notCovered = (await shop.protection()).notCovered.map(({ path }) => path);
    expect(notCovered).toEqual(['uploads/a.jpg', 'scratch/big'].map(shop.path));
    expect((await shop.shell('rm -r scratch')).lost).toEqual([]);
    await shop.unseen('rm big.ipynb');
    await shop.person('head -c 2000000 /dev/urandom > other.ipynb');
    await shop.prompt();
    expect((await shop.undo()).restored).toEqual([shop.path('big.ipynb')]);
  });

  test('the model and the person are told once that an only copy went, and not that an older version did', async () => {
    const shop = makeShop({ policy });
    const agent = claudeSession(shop);
    const promptAfter = async (script) => {
      await shop.person(script);
      return (await agent.hook('UserPromptSubmit', { prompt: 'go on' })).stdout;
    };
    const fill = (file) => `head -c 2000000 /dev/urandom > ${file}`;
    for (const script of [fill('a.ipynb'), fill('a.ipynb'), 'rm a.ipynb'])
      expect(await promptAfter(script)).not.toContain('only copy');
    const { hookSpecificOutput, systemMessage } = JSON.parse(await promptAfter(fill('b.ipynb')));
    for (const text of [hookSpecificOutput.additionalContext, systemMessage]) expect(text).toContain('only copy');
    expect(await promptAfter('true')).toBe('');
  });

  test('prune keeps what was saved for an approved delete, unless it is told not to', async () => {
    const shop = makeShop();
    shop.write({ 'uploads/a.jpg': randomBytes(2.8 * MIB) });
    const call = {
      ...shop.who('one'),
      tool: 'shell',
      action: { kind: 'shell', command: 'rm -r uploads', shell: 'bash' },
      callId: 'a',
    };
    await shop.governor.govern(call, { via: 'hook', asker: { ask: async () => ({ kind: 'approved', by: 'editor' }) } });
    shop.run('rm -r uploads');
    expect((await shop.governor.finish(call, 'success')).losses).toEqual([]);
    await shop.person('head -c 2500000 /dev/urandom > data/new.bin');
    await shop.prompt();
    expect((await shop.protection()).notCovered).toEqual([]);
    const freed = async (...flags) => JSON.parse((await belay(shop, ['prune', '--json', ...flags])).stdout).freedBytes;
    expect(await freed()).toBeLessThan(MIB);
    expect(await freed('--approved')).toBeGreaterThanOrEqual(Math.floor(2.8 * MIB));
    await freed('--all');
    expect(storedBytes(shop)).toBe(0);
    expect((await shop.unseen('rm NOTES.md')).lost).toEqual(['NOTES.md deleted']);
  });

  test("a large file that changes often keeps its version from the turn's start, and its latest", async () => {
    const shop = makeShop();
    shop.write({ 'data/large.bin': randomBytes(5 * MIB) });
    await shop.prompt();
    const before = shop.state();
    for (let call = 0; call < 6; call++) await shop.unseen('echo more >> data/large.bin');
    expect(storedBytes(shop)).toBeLessThan(16 * MIB);
    await shop.rewind();
    expect(shop.state()).toEqual(before);
  });
});

describe('faults', () => {
  test("only SQLite's own errors show damage", () => {
    const unreadable = Object.assign(new Error("EACCES: permission denied, open 'malformed.json'"), { code: 'EACCES' });
    const corrupt = Object.assign(new Error('database disk image is malformed'), {
      code: 'ERR_SQLITE_ERROR',
      errcode: 267,
    });
    const badJson = Object.assign(new Error('malformed JSON'), { code: 'ERR_SQLITE_ERROR', errcode: 1 });
    expect([unreadable, corrupt, badJson].map(isDamage)).toEqual([false, true, false]);
  });

  test('a host that is killed in mid-scan loses nothing that was saved', async () => {
    const shop = makeShop();
    await shop.unseen('rm NOTES.md');
    shop.run('cd data; for n in $(seq 1500); do echo $n > $n.csv; done');
    const saved = () => fs.readdirSync(`${shop.belayHome}/snapshots/objects`).length;
    const [count, host] = [saved(), await serve(shop)];
    const cutOff = post(socketsOf(shop)[0], shop, 'two', 'chore').catch(() => 'cut off');
    await expect.poll(saved, { interval: 1, timeout: 30_000 }).toBeGreaterThan(count + 5);
    await host.kill();
    expect(await cutOff).toBe('cut off');
    expect((await shop.unseen('rm data/*.csv')).lost).toHaveLength(1500);
    expect([(await shop.undo()).restored.length, (await shop.undo()).restored]).toEqual([
      1500,
      [shop.path('NOTES.md')],
    ]);
  });

  test('on a disk that is still full, a loss and the fault are told, and the loss is undone', async () => {
    const shop = makeShop();
    const hook = (event, id) =>
      `echo '${JSON.stringify({ hook_event_name: event, session_id: 'one', cwd: shop.workspace, tool_name: 'Bash', tool_input: { command: `chore ${id}` }, tool_use_id: id })}' | "$@" hook claude`;
    const script = `mount -t tmpfs -o size=20m,mode=700 state "$BELAY_HOME"
      ${hook('PreToolUse', 'a')}; ${hook('PostToolUse', 'a')}
      cat /dev/zero >"$BELAY_HOME/filler" 2>/dev/null || true
      ${hook('PreToolUse', 'b')}; git checkout -q src/cart.js; head -c 3000000 /dev/urandom > data/new.bin; ${hook('PostToolUse', 'b')}
      "$@" status; "$@" undo || true`;
    const args = ['--map-root-user', '--mount', 'sh', '-ec', script, 'sh', process.execPath, CLI];
    const { stdout } = await runProgram(shop, 'unshare', args);
    expect(stdout).toMatch(
      /belay\/loss: .*src\/cart\.js.*The journal is incomplete[^]*Fault: Belay cannot save your work/,
    );
    expect(shop.read('src/cart.js')).toContain('an afternoon of mine');
  });

  test('a disk that fills up stops no harmless call, is shown, and keeps what was saved', async () => {
    const shop = makeShop();
    const hook = (event, id) =>
      `echo '${JSON.stringify({ hook_event_name: event, session_id: 'one', cwd: shop.workspace, tool_name: 'Bash', tool_input: { command: `chore ${id}` }, tool_use_id: id })}' | "$@" hook claude`;
    const script = `mount -t tmpfs -o size=80m,mode=700 state "$BELAY_HOME"
      ${hook('PreToolUse', 'a')}; rm NOTES.md; ${hook('PostToolUse', 'a')} >/dev/null
      cat /dev/zero >"$BELAY_HOME/filler" 2>/dev/null || true; seq 99 > later.md
      test -z "$(${hook('PreToolUse', 'b')})"
      rm "$BELAY_HOME/filler"; "$@" undo`;
    const { code, stderr } = await runProgram(shop, 'unshare', [
      '--map-root-user',
      '--mount',
      'sh',
      '-ec',
      script,
      'sh',
      process.execPath,
      CLI,
    ]);
    expect([code, stderr]).toEqual([0, expect.stringContaining('The journal is incomplete')]);
    expect(shop.read('NOTES.md')).toBe(lines('my notes'));
  });

  test("two sessions that work at once are each credited with their own files, and lose none of the person's", async () => {
    const shop = makeShop();
    const before = shop.state();
    const work = async (name) => {
      const agent = claudeSession(shop, { session: name });
      await agent.prompt();
      for (const at of [1, 2]) await agent.write(`${name}-${at}.js`, lines(name + at));
      await agent.bash(`seq 9 > ${name}.txt`);
    };
    await Promise.all(['left', 'right'].map(work));
    const first = await shop.rewind();
    expect(first.removed).toEqual(['-1.js', '-2.js', '.txt'].map((name) => shop.path(first.session + name)));
    await shop.rewind();
    expect(shop.state()).toEqual(before);
  });
});
