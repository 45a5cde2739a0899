const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { promisify } = require('node:util');
const vscode = require('vscode');

const extension = vscode.extensions.getExtension('belay.belay');
const [folder] = vscode.workspace.workspaceFolders;

async function belay(args, input) {
  const options = { cwd: folder.uri.fsPath, env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' } };
  const running = promisify(execFile)(
    process.execPath,
    [join(extension.extensionPath, 'dist/cli.js'), ...args],
    options,
  );
  running.child.stdin.end(input);
  return (await running).stdout;
}

function askHook(command) {
  const call = { tool_name: 'Bash', tool_input: { command } };
  const payload = { hook_event_name: 'PreToolUse', session_id: 'suite', cwd: folder.uri.fsPath, ...call };
  return belay(['hook', 'claude'], JSON.stringify(payload));
}

async function textShownBy(command) {
  await vscode.commands.executeCommand(command);
  return vscode.window.activeTextEditor.document.getText();
}

module.exports = {
  async 'Belay activates by itself'() {
    for (let tries = 0; tries < 200 && !extension.isActive; tries++) await sleep(250);
    assert.ok(extension.isActive);
  },

  async 'the commands it registers are the commands it declares'() {
    const declared = extension.packageJSON.contributes.commands.map(({ command }) => command);
    const registered = (await vscode.commands.getCommands()).filter((id) => /^belay\.\w+$/.test(id));
    assert.deepEqual(registered.sort(), declared.sort());
  },

  async 'the extension host serves hooks for the open folder'() {
    const { hosts } = JSON.parse(await belay(['status', '--json']));
    assert.deepEqual(hosts, [{ pid: process.pid, asksIn: 'editor', folders: [folder.uri.fsPath] }]);
  },

  async 'a harmless call passes in silence and is logged'() {
    assert.equal(await askHook('git status'), '');
    assert.match(await textShownBy('belay.showLog'), /claude +pass +git status/);
  },

  async 'Open Policy opens a valid policy in BELAY_HOME'() {
    const file = join(process.env.BELAY_HOME, 'policy.json');
    assert.equal(existsSync(file), false);
    assert.equal(await textShownBy('belay.openPolicy'), readFileSync(file, 'utf8'));
    assert.deepEqual(JSON.parse(await belay(['status', '--json'])).faults, []);
  },

  async "the editor completes and checks a rule's fields"() {
    const uri = vscode.Uri.joinPath(folder.uri, 'sample', '.belay', 'policy.json');
    const text = '{ "customRules": [{  "id": "ship", "stance": "code", "program": "shipit", "position": "last" }] }';
    await vscode.workspace.fs.writeFile(uri, Buffer.from(text));
    await vscode.window.showTextDocument(uri);
    const faults = () => vscode.languages.getDiagnostics(uri).map(({ message }) => message);
    for (let tries = 0; tries < 300 && faults().length === 0; tries++) await sleep(100);
    assert.match(faults().join('\n'), /Missing property "reason"/);
    assert.match(faults().join('\n'), /"anywhere", "start", "whole"/);
    const gap = new vscode.Position(0, text.indexOf('{  ') + 2);
    const { items } = await vscode.commands.executeCommand('vscode.executeCompletionItemProvider', uri, gap);
    const offered = items.map(({ label }) => label.label ?? label);
    for (const field of ['words', 'unless', 'target', 'undoable', 'alternative'])
      assert.ok(offered.includes(field), field);
    await vscode.commands.executeCommand('workbench.action.closeActiveEditor');
    await vscode.workspace.fs.delete(vscode.Uri.joinPath(folder.uri, 'sample'), { recursive: true });
  },

  async 'a freeze from the command line holds in the editor'() {
    await belay(['freeze', 'claude']);
    assert.match(await askHook('ls'), /"permissionDecision":"deny"/);
    await belay(['restore', 'claude', 'L4']);
    assert.equal(await askHook('ls'), '');
  },
};
