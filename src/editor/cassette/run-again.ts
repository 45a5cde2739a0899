import { mkdirSync } from 'node:fs';
import * as vscode from 'vscode';
import { cassetteFolder, newCassettePath } from '../../cassette/agent-recording';
import { RECORDABLE_AGENTS } from '../../cassette/routes';
import { shellWord, windowsWord } from '../../core/shell-word';
import { onOneLine } from '../../core/text';
import { belayCommand } from '../../install/belay-command';
import type { Listed } from '../../panel/replays/endpoints';
import type { Context } from '../context';
import { literalMessage } from '../literal';

/** Opens a terminal with the command that replays a run up to an exchange, in a copy, and then goes live. */
export function runAgain({ governor, folder }: Context, { file, agent, title }: Listed, idx: number): void {
  if (!vscode.workspace.isTrusted) throw new Error('Trust this folder before you run an agent in it.');
  if (agent === undefined || !RECORDABLE_AGENTS.includes(agent))
    throw new Error('This cassette names no agent that Belay can start. Use `belay replay --in-copy` in a terminal.');
  if (onOneLine(file) !== file) throw new Error("The cassette's path has a character that cannot be typed. Rename it.");
  const { home } = governor;
  mkdirSync(cassetteFolder(home.folder), { recursive: true, mode: 0o700 });
  const word = process.platform === 'win32' ? windowsWord : shellWord;
  const out = newCassettePath(home.folder, agent);
  const terminal = vscode.window.createTerminal({
    name: `Run again from exchange ${idx}`,
    iconPath: new vscode.ThemeIcon('debug-restart'),
    cwd: folder,
    isTransient: true,
  });
  terminal.show();
  // Not yet run, so that the person can add the agent's options.
  terminal.sendText(
    `${belayCommand(home)} replay ${word(file)} --in-copy --until ${idx} --out ${word(out)} -- ${agent}`,
    false,
  );
  void vscode.window.showInformationMessage(
    literalMessage(
      `This command replays the run in a throwaway copy, and goes to your provider from exchange ${idx} on. ` +
        `Give the agent the options and prompts that it had. The first prompt was: ${title}`,
    ),
  );
}
