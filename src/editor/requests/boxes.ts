import * as vscode from 'vscode';
import { describeSpentCode, describeWrongCode, typedDecline, type GateOutcome } from '../../core/gate';
import { literalPrompt } from '../literal';

/** A key or a click that comes this soon after a box was meant for whatever was there before it. */
const READY_AFTER_MS = 500;

/** A row of a one-click box. */
export interface Choice extends vscode.QuickPickItem {
  run?: () => void;
}

export type Box = vscode.InputBox | vscode.QuickPick<Choice>;

export interface CodeQuestion {
  code: string;
  /** What the code lets happen, as in "claude run this". */
  lets: string;
  prompt: string;
  typeCode(text: string): GateOutcome;
  /** The person typed "no", and perhaps a note after it. */
  decline(note: string): void;
}

const ended = new WeakSet<Box>();

/** A box that takes a confirmation code. The caller shows it at once. */
export function codeBox(question: CodeQuestion): vscode.InputBox {
  const { code, lets, prompt } = question;
  const box = vscode.window.createInputBox();
  const readyAt = performance.now() + READY_AFTER_MS;
  // The code is given twice, since a tooltip can hang over the title.
  const text = `${literalPrompt(prompt)} The confirmation code is ${code}. To decline, type "no".`;
  box.title = `Belay: type ${code} to let ${lets}`;
  box.placeholder = 'The confirmation code, or "no"';
  box.prompt = text;
  box.onDidAccept(() => {
    if (ended.has(box) || performance.now() < readyAt || box.value.trim() === '') return;
    const note = typedDecline(box.value);
    if (note !== undefined) {
      question.decline(note);
      return;
    }
    const outcome = question.typeCode(box.value);
    if (outcome.kind === 'Challenge') {
      box.value = '';
      box.validationMessage = `${describeWrongCode(outcome)} ${text}`;
    } else if (outcome.kind === 'Expired') {
      endBox(box, `${describeSpentCode(outcome)} Nothing was approved.`);
    }
  });
  return box;
}

/** A box of choices. The caller shows it at once. */
export function choiceBox(title: string, prompt: string, choices: Choice[]): vscode.QuickPick<Choice> {
  const box = vscode.window.createQuickPick<Choice>();
  let readyAt = performance.now() + READY_AFTER_MS;
  box.title = title;
  setPrompt(box, literalPrompt(prompt));
  box.items = choices;
  box.onDidChangeValue(() => (box.value = ''));
  box.onDidAccept(() => {
    // A run of clicks stays unheard for as long as it lasts.
    if (performance.now() < readyAt) readyAt = performance.now() + READY_AFTER_MS;
    else if (box.value === '' && !ended.has(box)) box.selectedItems[0]?.run?.();
  });
  return box;
}

/**
 * Says in an open box why it takes no more answers. Only the person closes it: if it closed by itself, their next keys
 * would go into the file or the terminal behind it.
 */
export function endBox(box: Box, why: string): void {
  if (!ended.has(box)) box.onDidAccept(() => box.hide());
  ended.add(box);
  box.title = 'Belay: this question has ended';
  box.buttons = [];
  box.placeholder = '';
  const text = literalPrompt(`${why} What you type here goes nowhere. Press Enter or Escape to close this.`);
  if ('items' in box) {
    box.items = [{ label: 'Close', alwaysShow: true }];
    setPrompt(box, text);
  } else {
    box.validationMessage = { message: text, severity: vscode.InputBoxValidationSeverity.Info };
  }
}

function setPrompt(box: vscode.QuickPick<Choice>, prompt: string): void {
  // Before VS Code 1.108, a box of choices has no prompt.
  if (vscode.version.localeCompare('1.108', 'en', { numeric: true }) < 0) box.placeholder = prompt;
  else Object.assign(box, { prompt });
}
