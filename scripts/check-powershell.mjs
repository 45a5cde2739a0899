// Runs commands in real PowerShell, each on its own throwaway files, and compares what went with what Belay foresaw.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { makeSandbox } from '../test/support/sandbox.mjs';
import { loadSource } from './lib/load-source.mjs';
import { build, inProject, main } from './lib/project.mjs';
import { installPowerShell } from './lib/tool-cache.mjs';

const FILES = [
  'notes.md',
  'my plan.md',
  "it's.md",
  'a[1].md',
  'a1.md',
  'src/app.js',
  'src/todo.txt',
  'src/lib/util.js',
  'docs/guide.txt',
];

/** These are really run, so every path is relative, and none leads up or through a variable from outside. */
const COMMANDS = String.raw`
Remove-Item notes.md
Remove-Item -Recurse -Force src
ri -r -fo .\src\lib
Remove-Item -Path notes.md, 'my plan.md'
Remove-Item -Path:notes.md
Remove-Item 'it''s.md'
Remove-Item -LiteralPath 'a[1].md'
Remove-Item 'a[1].md'
Remove-Item *.md -Exclude notes.md
Remove-Item src\*.js
Remove-Item src -Recurse -Include *.js
Remove-Item src -Recurse -WhatIf
Remove-Item src -Recurse -WhatIf:$false
Remove-Item notes.md -ErrorAction SilentlyContinue -Confirm:$false
del docs/guide.txt # and not notes.md
Get-ChildItem -Recurse -Filter *.txt | Remove-Item
Get-ChildItem src -File | ForEach-Object { Remove-Item $_.FullName }
Get-ChildItem -Recurse | Where-Object { $_.Extension -eq '.js' } | Remove-Item
Get-ChildItem *.md -Exclude notes.md | Remove-Item
Get-ChildItem src | Select-Object Name
foreach ($f in 'notes.md', 'a1.md') { Remove-Item $f }
$target = 'src'; Remove-Item "$target\lib" -Recurse
$files = @('notes.md', 'a1.md'); Remove-Item $files
$options = @{ Path = 'src'; Recurse = $true }; Remove-Item @options
$tight=@{Path='notes.md';Force=$true}; Remove-Item @tight
Remove-Item (Join-Path src app.js)
Set-Location src; Remove-Item app.js
Push-Location src; Pop-Location; Remove-Item notes.md
if (Test-Path docs) { Remove-Item docs -Recurse }
if (-not (Test-Path notes.md)) { Set-Content notes.md 'new' }
(Get-Item notes.md).Delete()
[System.IO.File]::Delete('notes.md')
[IO.Directory]::Delete('src', $true)
[IO.File]::WriteAllText('notes.md', '')
Invoke-Expression 'Remove-Item notes.md'
& { Remove-Item notes.md }
Set-Content notes.md 'new'
'new' | Out-File notes.md
'new' > notes.md
'new' >> notes.md
'new' | Tee-Object -FilePath notes.md
Add-Content notes.md 'new'
Clear-Content docs\guide.txt
New-Item notes.md -Force
New-Item -ItemType Directory src -Force
Copy-Item a1.md notes.md
Move-Item a1.md notes.md -Force
Move-Item notes.md docs
Rename-Item notes.md old.md
Write-Output 'Remove-Item notes.md'
`
  .trim()
  .split('\n');

/** Arguments for a program that only prints them. None ends in a backslash after a space, which 5.1 and 7 pass differently. */
const ARGUMENTS = String.raw`
"a b" c
"a"b c
a"b c"d
"a""b" 'c''d'
"a ""b c"" d"
'a "b c" d'
'a \"b c\" d' e
"a\"b\"" c
"dir"\ c
'a\\' 'b\\"c d'
'"a b"' c
'a" b' c
“a b” ‘c d’
--% "a b" c\"d "e\\" f
`
  .trim()
  .split('\n');

const literal = (text) => `'${text.replaceAll("'", "''")}'`;
const contentOf = (name) => `The only copy of ${name}.\n`;

function fill(folder) {
  for (const name of FILES) {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
    fs.writeFileSync(join(folder, name), contentOf(name));
  }
}

/** The files whose content no file in the folder holds any more. */
function goneFrom(folder) {
  const left = fs.readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const text = left.map(({ parentPath, name }) => fs.readFileSync(join(parentPath, name), 'utf8')).join('');
  return FILES.filter((name) => !text.includes(contentOf(name))).sort();
}

function foreseen({ workspace, env }) {
  const input = COMMANDS.map((command) => JSON.stringify({ command, shell: 'powershell' })).join('\n');
  const lines = execFileSync(process.execPath, [inProject('dist', 'cli.js'), 'check', '--batch'], {
    cwd: workspace,
    env,
    input,
    encoding: 'utf8',
  });
  return lines
    .trim()
    .split('\n')
    .map((line) => [...new Set(JSON.parse(line).losses.map(({ path }) => relative(workspace, path)))].sort());
}

function compareLosses(sandbox, pwsh) {
  fill(sandbox.workspace);
  const expected = foreseen(sandbox);
  const folders = COMMANDS.map((_, index) => join(sandbox.root, `case-${index}`));
  folders.forEach(fill);
  const enter = (folder) =>
    `Set-Location ${literal(folder)} -ErrorAction Stop; [Environment]::CurrentDirectory = ${literal(folder)}`;
  pwsh(COMMANDS.map((command, index) => `${enter(folders[index])}\n${command}`).join('\n'));
  const wrong = COMMANDS.flatMap((command, index) => {
    const gone = goneFrom(folders[index]);
    return gone.join() === expected[index].join()
      ? []
      : [`${command}\n  went: ${gone.join()}\n  foreseen: ${expected[index].join()}`];
  });
  console.log(
    [
      ...wrong,
      `Belay foresaw exactly what PowerShell destroyed for ${COMMANDS.length - wrong.length} of ${COMMANDS.length} commands.`,
    ].join('\n'),
  );
  return wrong.length;
}

/** What a program really gets, in the old way of passing arguments and in the new, must be what Belay judged. */
async function compareArguments(sandbox, pwsh) {
  const { analyse } = await loadSource('arguments', ['core/analysis/analyse']);
  const show = join(sandbox.root, 'show');
  sandbox.write({ [show]: '#!/bin/sh\nprintf "%s\\t" "$@"; echo\n' });
  fs.chmodSync(show, 0o700);
  const calls = ARGUMENTS.map((words) => `& ${literal(show)} ${words}`);
  const [older, newer] = ['Legacy', 'Standard'].map((mode) =>
    pwsh([`$PSNativeCommandArgumentPassing = '${mode}'`, ...calls].join('\n')).split('\n'),
  );
  const context = {
    cwd: '/shop',
    places: {
      home: '/home/ada',
      temp: [],
      workspace: { root: '/shop', folders: ['/shop'] },
      agents: [],
      belayHome: '/b',
      socketFolder: '/b',
    },
    disk: { kindOf: () => undefined, list: () => [], realPath: (path) => path, readText: () => undefined },
    protectedPaths: [],
    // This rule's targets are the program's operands.
    customRules: [{ id: 'show', program: 'show', position: 'start', target: 'host' }],
  };
  const unquoted = (words) => words.join('\t').replace(/\\*"/g, '');
  const wrong = ARGUMENTS.flatMap((words, index) => {
    const { matches } = analyse({ kind: 'shell', shell: 'powershell', command: `show ${words}` }, context);
    const judged = matches.map(({ destroys = [] }) => unquoted(destroys.map(({ name }) => name)));
    // Windows never splits what follows --% as the new way does on other systems.
    const real = [older, ...(words.startsWith('--%') ? [] : [newer])].map((lines) =>
      unquoted(lines[index].split('\t').filter(Boolean)),
    );
    return real.every((each) => judged.includes(each)) && judged.every((each) => real.includes(each))
      ? []
      : [`${words}\n  passed: ${JSON.stringify(real)}\n  judged: ${JSON.stringify(judged)}`];
  });
  const count = `${ARGUMENTS.length - wrong.length} of ${ARGUMENTS.length}`;
  console.log([...wrong, `Belay read the arguments as PowerShell passes them for ${count} commands.`].join('\n'));
  return wrong.length;
}

await main(async () => {
  await build();
  const shell = await installPowerShell();
  const { windowsWord, profileNoise } = await loadSource('powershell', ['core/shell-word', 'install/launcher-checks']);
  const sandbox = makeSandbox();
  const env = {
    ...sandbox.env,
    POWERSHELL_TELEMETRY_OPTOUT: '1',
    POWERSHELL_UPDATECHECK: 'Off',
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
  };
  const pwsh = (script) => {
    const file = join(sandbox.root, 'script.ps1');
    fs.writeFileSync(file, script);
    return execFileSync(shell, ['-NoProfile', '-NonInteractive', '-File', file], {
      cwd: sandbox.temp,
      env,
      encoding: 'utf8',
    });
  };
  try {
    const wrong = compareLosses(sandbox, pwsh) + (await compareArguments(sandbox, pwsh));

    // A hook entry for Windows quotes only parts of its path.
    const launcher = join(sandbox.root, "O'Neil (x86)", 'hook');
    sandbox.write({ [launcher]: '#!/bin/sh\necho "ran $1"\n' });
    fs.chmodSync(launcher, 0o700);
    const entry = `${windowsWord(launcher)} claude`;
    assert.deepEqual(
      [pwsh(entry), execFileSync('bash', ['-c', entry], { encoding: 'utf8' })],
      ['ran claude\n', 'ran claude\n'],
    );

    assert.deepEqual(await profileNoise(shell, env), []);
    sandbox.write({ [join(sandbox.home, '.config', 'powershell', 'profile.ps1')]: 'Write-Host Welcome' });
    assert.match((await profileNoise(shell, env))[0].finding, /prints "Welcome"/);
    return wrong === 0 ? 0 : 1;
  } finally {
    sandbox.remove();
  }
});
