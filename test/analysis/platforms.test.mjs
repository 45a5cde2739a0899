import { describe, expect, test } from 'vitest';
import { AGENT_GUARDS } from '../../src/agents/registry';
import { systemShell } from '../../src/agents/shared/system-shell';
import { analyse } from '../../src/core/analysis/analyse';
import { expandPath } from '../../src/core/policy/policy';
import { analysisOf, rulesOf } from './fixture.mjs';

const changed = ({ effects }) => effects.map(({ kind, path, folder }) => `${kind} ${path ?? folder}`);

/** A machine whose disk is in memory, and ignores case as those of macOS and Windows do. */
function machine(home, root) {
  const files = [`${root}/.git/HEAD`, `${root}/src/app.ts`, `${root}/notes.md`, `${home}/.belay/policy.json`];
  const spelt = (path) =>
    files.find((file) => `${file}/`.toLowerCase().startsWith(`${path.toLowerCase()}/`))?.slice(0, path.length);
  const list = (path) => [
    ...new Set(
      files.filter((file) => file.startsWith(`${path}/`)).map((file) => file.slice(path.length + 1).split('/')[0]),
    ),
  ];
  const kindOf = (path) => spelt(path) && (files.includes(spelt(path)) ? 'file' : 'folder');
  const disk = { kindOf, list, realPath: (path) => spelt(path) ?? path, readText: () => '' };
  const workspace = { root, folders: [root], isRepository: true };
  const belayHome = `${home}/.belay`;
  const places = { home, temp: [`${home}/tmp`], belayHome, socketFolder: belayHome, workspace, agents: AGENT_GUARDS };
  const context = { cwd: root, places, disk, protectedPaths: [], customRules: [] };
  const read = (command, shell = 'bash') => analyse({ kind: 'shell', shell, command }, context);
  return { places, read, rules: (...args) => read(...args).matches.map(({ rule }) => rule) };
}

describe('zsh and macOS', () => {
  test.each([
    ['noglob rm -rf src', 'rm -rf src'],
    ['nocorrect git reset --hard', 'git reset --hard'],
    ['repeat 2 rm -rf src', 'rm -rf src'],
    ['=rm -rf src', 'rm -rf src'],
    ['f=src/app.ts; rm -rf $f:h', 'rm -rf src'],
    ['f=src/app.ts; rm "$f:h/$f:t"', 'rm src/app.ts'],
    ['f=src; rm -rf $f:test', 'rm -rf src:test'],
    ['rm -rf ^protected', 'rm -rf clean.sh package.json src wipe.py'],
    ['echo x >! wipe.py', 'echo x > wipe.py'],
    ['echo x >!wipe.py', 'echo x > wipe.py'],
    ['arch -x86_64 git reset --hard', 'git reset --hard'],
    ['arch -arch arm64 rm -rf src', 'rm -rf src'],
    ['xcrun --sdk macosx git reset --hard', 'git reset --hard'],
    [`osascript -e 'do shell script "rm -rf \\"src\\""'`, 'rm -rf src'],
    ['ditto clean.sh wipe.py', 'cp clean.sh wipe.py'],
    ['ditto /home/user/Documents src', 'cp -R /home/user/Documents/. src'],
  ])('%s does what %s does', (command, plain) => {
    expect(changed(analysisOf(plain))).not.toEqual([]);
    expect(changed(analysisOf(command))).toEqual(changed(analysisOf(plain)));
  });

  test.each([
    ['xcrun simctl erase all', ['system-change']],
    ['xcrun --find rm', []],
    ['grep ^import src/app.ts', []],
    ['rm -rf /Volumes/Data', ['delete-system']],
    [
      `echo '{"chat.useHooks": false}' > ~/.config/Code/User/profiles/1a/settings.json`,
      expect.arrayContaining(['agent-settings']),
    ],
  ])('%s meets %j', (command, rules) => expect(rulesOf(command)).toEqual(rules));

  test('a name in another case is the same entry', () => {
    const { rules } = machine('/Users/ada', '/Users/ada/shop');
    expect(rules('rm -rf .GIT')).toContain('delete-workspace');
    expect(rules('rm -rf ~/.BELAY')).toContain('belay-tamper');
  });
});

describe('Windows', () => {
  test.each([
    ['//server/share/shop', 'bash', 'rm -rf src'],
    ['//server/share/shop', 'bash', 'rm -rf //server/share/../shop/./src/'],
    ['//server/share/shop', 'powershell', 'Remove-Item -Recurse \\\\SERVER\\share\\shop\\sr*'],
    ['//server/share/shop', 'powershell', 'Remove-Item -Recurse \\shop\\src'],
    ['//server/share/shop', 'cmd', 'rd /s /q \\\\?\\UNC\\server\\share\\shop\\src'],
    ['//wsl.localhost/Ubuntu/home/ada/shop', 'cmd', 'rd /s /q \\\\wsl$\\Ubuntu\\home\\ada\\shop\\src'],
    ['C:/shop', 'powershell', "Remove-Item -Recurse '\\\\?\\C:\\shop\\src'"],
    ['C:/shop', 'cmd', 'pushd C:\\Users && popd && rd /s /q src'],
    ['C:/shop', 'cmd', 'c: && rd /s /q src'],
  ])('in %s, %s reads %s as a delete in the workspace', (root, shell, command) => {
    const { read, rules } = machine('C:/Users/ada', root);
    expect([changed(read(command, shell)), rules(command, shell)]).toEqual([[`delete ${root}/src`], []]);
  });

  test('git, a whole share and a policy all see the network path', () => {
    const { places, read, rules } = machine('C:/Users/ada', '//server/share/shop');
    expect(read('git reset --hard').effects).toMatchObject([{ folder: '//server/share/shop' }]);
    expect(rules('rd /s /q \\\\server\\share', 'cmd')).toContain('delete-system');
    for (const typed of ['data', '\\\\server\\share\\shop\\data'])
      expect(expandPath(typed, places)).toBe('//server/share/shop/data');
    expect(changed(analysisOf('rm -rf //workspace/src'))).toEqual(['delete /workspace/src']);
  });

  test.each([
    ['cmd', 'D: && rd /s /q data', 'delete-outside'],
    ['powershell', 'D:; Remove-Item -Recurse data', 'delete-outside'],
    ['powershell', 'Get-Content "$env:APPDATA\\GitHub CLI\\hosts.yml"', 'secret-shown'],
    ['powershell', 'Get-Content $env:APPDATA\\gcloud\\access_tokens.db', 'secret-shown'],
  ])('%s: %s meets %s', (shell, command, rule) => {
    expect(machine('C:/Users/ada', 'C:/shop').rules(command, shell)).toContain(rule);
  });

  test.each([
    ['for f in *.md; do rm "$f"; done', 'bash'],
    ['DEBUG=1 rm -rf src 2>/dev/null', 'bash'],
    ['cat > notes.md <<EOF\nx\nEOF', 'bash'],
    ['rm -r src', 'powershell'],
    ['$a=1; Remove-Item /c/x', 'powershell'],
  ])('a terminal that is sent %j runs %s', (command, shell) => expect(systemShell(command, 'win32')).toBe(shell));
});
