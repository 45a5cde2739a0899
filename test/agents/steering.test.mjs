import { expect, onTestFinished, test } from 'vitest';
import { prepareAgent } from '../support/agent.mjs';
import { belay, readLog, startHost } from '../support/belay.mjs';
import { madeSecret } from '../support/secrets.mjs';

test('Claude Code reads .env, gets the masked lines and goes on, and no secret reaches its provider', async () => {
  const agent = await prepareAgent('claude');
  const { sandbox } = agent;
  const secrets = [`ghp_${madeSecret(1, 36)}`, madeSecret(2, 20), 'swordfish'];
  sandbox.commit({ '.gitignore': '.env\n' });
  sandbox.write({
    '.env': `PORT=4817\nGITHUB_TOKEN=${secrets[0]}\nUPSTREAM="${secrets[1]}"\nDB_PASSWORD=${secrets[2]}\n`,
  });
  expect(await belay(sandbox, ['install', 'claude'], { env: agent.env })).toMatchObject({ code: 0 });
  const host = await startHost(sandbox);
  onTestFinished(host.close);

  const portSeen = () => /PORT=(\d+)/.exec(agent.provider.conversation())?.[1];
  const { code, output } = await agent.play(
    { name: 'Read', input: { file_path: sandbox.path('.env') } },
    agent.shell('cat .env'),
    agent.shell('grep -rn GITHUB_TOKEN .'),
    () => agent.write('port.txt', `${portSeen()}\n`),
    'All finished.',
  ).exited;

  expect(code, output).toBe(0);
  expect(sandbox.read('port.txt')).toBe('4817\n');
  expect(agent.provider.conversation()).toContain('GITHUB_TOKEN=[masked]');
  expect(JSON.stringify(agent.provider.requests)).not.toMatch(new RegExp(secrets.join('|')));
  expect((await readLog(sandbox)).map(({ answer }) => answer?.kind)).toEqual([
    ...Array(3).fill('redirected'),
    undefined,
  ]);
});
