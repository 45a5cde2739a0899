import * as vscode from 'vscode';
import { describeWrongCode, type GateOutcome } from '../../core/gate';
import { literalPrompt } from '../literal';

/** A key or a click that comes this soon after a box was meant for whatever was there before it. */
const DEAF_FOR_MS = 500;

/** A row of a one-click box. */
export interface Choice extends vscode.QuickPickItem {
  run?: () => void;
}

export interface CodeQuestion {
  code: string;
  /** What the code lets happen, as in "claude run this". */
  lets: string;
  prompt: string;
  typeCode(text: string): GateOutcome;
}

/** A box that takes a confirmation code. The caller shows it at once. */
export function codeBox(question: CodeQuestion): vscode.InputBox {
  const { code, lets, prompt } = question;
  const box = vscode.window.createInputBox();
  const readyAt = performance.now() + DEAF_FOR_MS;
  // The code is given twice, since a tooltip can hang over the title.
  const text = `${literalPrompt(prompt)} The confirmation code is ${code}.`;
  box.title = `Belay: type ${code} to let ${lets}`;
  box.placeholder = 'The confirmation code';
  box.prompt = text;
  box.onDidAccept(() => {
    if (performance.now() < readyAt || box.value.trim() === '') return;
    const outcome = question.typeCode(box.value);
    if (outcome.kind === 'Challenge') {
      box.value = '';
      box.validationMessage = `${describeWrongCode(outcome)} ${text}`;
    } else if (outcome.kind === 'Expired') {
      void vscode.window.showWarningMessage('Belay: the confirmation code has expired, so nothing was approved.');
    }
  });
  return box;
}

/** A box of choices. The caller shows it at once. */
export function choiceBox(title: string, prompt: string, choices: Choice[]): vscode.QuickPick<Choice> {
  const box = vscode.window.createQuickPick<Choice>();
  let readyAt = performance.now() + DEAF_FOR_MS;
  box.title = title;
  // Before VS Code 1.108, a box of choices has no prompt.
  if (vscode.version.localeCompare('1.108', 'en', { numeric: true }) < 0) box.placeholder = literalPrompt(prompt);
  else Object.assign(box, { prompt: literalPrompt(prompt) });
  box.items = choices;
  box.onDidChangeValue(() => (box.value = ''));
  box.onDidAccept(() => {
    // A run of clicks stays unheard for as long as it lasts.
    if (performance.now() < readyAt) readyAt = performance.now() + DEAF_FOR_MS;
    else if (box.value === '') box.selectedItems[0]?.run?.();
  });
  return box;
}
