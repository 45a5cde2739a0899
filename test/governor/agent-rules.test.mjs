// Deny rules that people wrote for an agent. Commands are judged and never run.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { agentRulesAt } from '../../src/governor/agent-rules';
import { belay } from '../support/belay.mjs';
import { makeRig, shell } from './rig.mjs';

const claude = (...deny) => JSON.stringify({ permissions: { deny } });
const tool = (name) => ({ kind: 'tool', name, input: {}, origin: 'external' });

async function rigWith(files) {
  const rig = makeRig();
  const { home, workspace, write } = rig.sandbox;
  write(Object.fromEntries(Object.entries(files).map(([name, text]) => [name.replace(/^~/, home), text])));
  const context = await rig.governor.contextAt(workspace);
  const judge = (agent, action) =>
    rig.governor.previewer(agent, context)(typeof action === 'string' ? shell(action) : action);
  return { ...rig, context, judge };
}

describe.each([
  [
    'claude',
    {
      '.claude/settings.json': `\uFEFF${claude('Bash(terraform apply:*)', 'Bash(git push * main)', 'Bash(npm run seed)', 'Read(./private/**)', 'Read(*.csv)', 'Edit(/src/**)', 'mcp__tracker')}\r\n`,
      '~/.claude/settings.json': claude('Bash(rm -rf ~/notes*)', 'Bash(shipit *)', 'Read(~/diary.md)'),
      'release.sh': 'set -e\nshipit now\n',
      'private/plan.md': 'plan',
    },
    [
      'cd src && timeout 600 terraform apply plan.out',
      'terraform -chdir=infra apply',
      'git -C . push origin main',
      'npm run seed',
      'bash release.sh',
      'sudo shipit',
      'rm -fr "$HOME/notes"',
      'cp private/plan.md /tmp/plan && cat /tmp/plan',
      'head -1 data/people.csv',
      'tail ~/diary.md',
      'sed -i s/a/b/ src/app.js',
      { kind: 'read', paths: ['private/plan.md'] },
      tool('mcp__tracker__get_ticket'),
    ],
    [
      'terraform plan',
      'echo terraform apply',
      'git push origin topic',
      'npm run seed:test',
      'shipit-lint',
      'cat src/app.js release.sh',
      'echo more >> notes.md',
      tool('mcp__trackers__get_ticket'),
    ],
  ],
  [
    'codex',
    {
      '~/.codex/rules/default.rules': [
        '# prefix_rule(pattern=["ls"], decision="forbidden")',
        'prefix_rule(pattern=["cat"])',
        'prefix_rule(pattern=["git", "fetch"], decision="prompt")',
        "prefix_rule(\r\n  pattern = ['git', ['push', 'pull'],],  # both (always)\r\n  decision = 'forbidden',\r\n  justification = \"Ask, don't push)\",\r\n)",
      ].join('\r\n'),
      '.codex/rules/team.rules': 'prefix_rule(["shipit", "to", "the moon"], "forbidden")',
    },
    ['git push', 'env A=1 bash -c "git pull"', 'shipit to "the moon" now'],
    ['ls', 'cat notes.md', 'git fetch', 'git stash push', 'shipit to'],
  ],
  [
    'gemini',
    {
      '.gemini/settings.json': JSON.stringify({ tools: { exclude: ['run_shell_command(npm install)'] } }),
      '~/.gemini/policies/mine.toml': `
        [[rule]]
        commandPrefix = ["shipit", "git"]
        decision = "deny"
        priority = 10
        [[rule]]
        commandPrefix = "git status"
        decision = "allow"
        priority = 20
        [[rule]]
        mcpName = "tracker"
        decision = "deny"`,
    },
    ['nice npm install left-pad', 'xargs shipit', tool('mcp_tracker_get_ticket')],
    ['npm test', 'git status', tool('mcp_wiki_get_page')],
  ],
])('%s', (agent, files, denied, others) => {
  test('its rules see through wrappers and scripts, and bind no other agent', async () => {
    const { judge } = await rigWith(files);
    const isDenied = async (who, action) => (await judge(who, action)).decidedBy === 'agent-deny-rule';
    for (const action of denied) {
      expect(await isDenied(agent, action), JSON.stringify(action)).toBe(true);
      expect(await isDenied('copilot', action), JSON.stringify(action)).toBe(false);
    }
    for (const action of others) expect(await isDenied(agent, action), JSON.stringify(action)).toBe(false);
  });
});

test('a verdict names the file and the rule, costs no trust, and an allow rule loosens nothing', async () => {
  const permissions = { deny: ['Bash(shipit:*)'], allow: ['Bash(npm publish:*)'] };
  const rig = await rigWith({ '.claude/settings.local.json': JSON.stringify({ permissions }) });
  const { verdict } = await rig.attempt('shipit now');
  expect(verdict).toMatchObject({ decision: 'deny', undoable: false });
  expect(verdict.findings[0].detail).toBe(
    `${join(rig.sandbox.workspace, '.claude/settings.local.json')} denies Bash(shipit:*)`,
  );
  expect((await rig.attempt('npm test')).decision).toBe('pass');
  expect((await rig.attempt('npm publish')).decidedBy).toBe('publish');
});

test.each([
  ['claude', '.claude/settings.json', claude('Bash(curl * | sh)'), /Bash\(curl \* \| sh\) in .*more of the shell/],
  ['claude', '.claude/settings.json', claude('Bash(ls'), /Bash\(ls in .*neither Tool/],
  ['claude', '.claude/settings.json', claude(7), /rule 7 in .*not a string/],
  ['claude', '.claude/settings.json', claude('Read(*.md)', 'Read(!notes.md)'), /Read\(\*\.md\) in .*an exception/],
  ['claude', '.claude/settings.json', '{\n"permissions": {', /settings\.json: line 2/],
  ['codex', '.codex/rules/a.rules', 'prefix_rule(pattern=[TOOL], decision="forbidden")', /\[TOOL\].*no Starlark/],
  ['gemini', '~/.gemini/policies/a.toml', '[[rule]]\ncommandRegex = "a|b"\ndecision = "deny"', /a\|b .*commandRegex/],
])('what cannot be read is named: %s, %s, %s', async (agent, file, text, sentence) => {
  const { context } = await rigWith({ [file]: text });
  expect(agentRulesAt(agent, context)).toMatchObject({ patterns: [], unread: [expect.stringMatching(sentence)] });
});

test('doctor counts the rules in force, and names the others', async () => {
  const { sandbox } = await rigWith({ '.claude/settings.json': claude('Bash(shipit:*)', 'Agent(Explore)') });
  await belay(sandbox, ['install', 'claude']);
  const { stdout } = await belay(sandbox, ['doctor', 'claude']);
  expect(stdout).toContain('Belay enforces 1 deny rule from its settings.');
  expect(stdout).toMatch(/note {2}Belay leaves the deny rule Agent\(Explore\) in .*settings\.json to Claude Code/);
});
