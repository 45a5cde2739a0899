import * as vscode from 'vscode';
import { describeAnswer, type Answer } from '../../core/answer';
import { onOneLine } from '../../core/text';
import { askedOf, askerOf, headlineOf, partsAtFault, questionOnOneLine } from '../../governor/wording/question-text';
import type { ApprovalQueue, WaitingRequest } from '../../host/approval-queue';
import { literalLabel } from '../literal';
import { choiceBox, codeBox, endBox, type Box, type Choice } from './boxes';

const DECLINE: vscode.QuickInputButton = { iconPath: new vscode.ThemeIcon('circle-slash'), tooltip: 'Decline' };
export const DETAILS: vscode.QuickInputButton = { iconPath: new vscode.ThemeIcon('info'), tooltip: 'Show Details' };

/** The box in which a request is answered. Only the person opens or closes it, and closing it answers nothing. */
export class RequestPrompt implements vscode.Disposable {
  #open: { request: WaitingRequest; box: Box } | undefined;
  /** What was typed for a decline that was not sent. */
  readonly #notes = new WeakMap<WaitingRequest, string>();

  constructor(private readonly approvals: ApprovalQueue) {
    approvals.on('settled', (request, answer) => {
      if (this.#open?.request !== request) return;
      if ('by' in answer && answer.by === 'editor') this.#close();
      else endBox(this.#open.box, describeEnding(answer));
    });
  }

  show(request: WaitingRequest): void {
    if (!this.approvals.waiting.includes(request)) return;
    const box = request.code === undefined ? this.#clickBox(request) : this.#codeBox(request, request.code);
    box.buttons = [DETAILS, DECLINE];
    box.onDidTriggerButton((button) =>
      button === DECLINE ? this.#askForNote(request) : showDetails(request.verdictId),
    );
    this.#present(request, box);
  }

  dispose(): void {
    this.#close();
  }

  #present(request: WaitingRequest, box: Box): void {
    const former = this.#open;
    this.#open = { request, box };
    box.ignoreFocusOut = true;
    box.onDidChangeValue(() => this.approvals.noteTyping());
    box.onDidHide(() => {
      if (this.#open?.box === box) this.#close();
    });
    box.show();
    // Only now, so that the focus never goes back to the editor in between.
    former?.box.dispose();
  }

  #close(): void {
    const open = this.#open;
    this.#open = undefined;
    open?.box.dispose();
  }

  #codeBox(request: WaitingRequest, code: string): vscode.InputBox {
    const asked = askedOf(request);
    return codeBox({
      code,
      lets: `${onOneLine(askerOf(asked))} run this`,
      prompt: questionOnOneLine(asked),
      typeCode: (text) => this.approvals.typeCode(request, text),
      decline: (note) => this.approvals.decline(request, note),
    });
  }

  #clickBox(request: WaitingRequest): vscode.QuickPick<Choice> {
    const asked = askedOf(request);
    const allow = (remember: boolean) => () => this.approvals.confirm(request, { remember });
    const details = (): void => showDetails(request.verdictId);
    // Enter, alone or after one Down or Up, must approve nothing.
    return choiceBox(`Belay: let ${onOneLine(askerOf(asked))} run this?`, questionOnOneLine(asked), [
      { label: literalLabel(partsAtFault(asked).join(' · ')), run: details },
      { label: '$(circle-slash) Decline', run: () => this.#askForNote(request) },
      { label: '$(check) Allow Once', run: allow(false) },
      ...(request.canRemember
        ? [{ label: '$(check-all) Allow This Exact Action for the Session', run: allow(true) }]
        : []),
      { label: '$(info) Details', run: details },
    ]);
  }

  #askForNote(request: WaitingRequest): void {
    const box = vscode.window.createInputBox();
    box.title = `Belay: declining ${onOneLine(askerOf(askedOf(request)))}'s request`;
    box.placeholder = 'A note for the agent (optional)';
    box.prompt =
      'The action will not run. The agent is told why, with your note. If you cancel, the request goes on waiting.';
    box.value = this.#notes.get(request) ?? '';
    box.onDidChangeValue((note) => this.#notes.set(request, note));
    box.onDidAccept(() => this.approvals.decline(request, box.value));
    this.#present(request, box);
  }
}

function describeEnding(answer: Answer): string {
  if (answer.kind === 'wrong-codes') return 'The confirmation code was mistyped five times, so the call did not run.';
  if (answer.kind === 'withdrawn' && !answer.isFrozen) return 'The agent stopped waiting, so the call did not run.';
  return `The request was ${describeAnswer(answer)}.`;
}

export function showDetails(verdictId: string): void {
  void vscode.commands.executeCommand('belay.showLossReport', verdictId);
}

/** For a row of a list. */
export function actionOf(request: WaitingRequest): string {
  return headlineOf(askedOf(request));
}
