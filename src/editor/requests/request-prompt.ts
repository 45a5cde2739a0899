import { basename, relative } from 'node:path';
import * as vscode from 'vscode';
import { describeAction } from '../../core/action';
import { causesOf, describeStakes } from '../../core/arbiter/explain';
import { isWithin } from '../../core/places';
import { onOneLine, plural, truncate } from '../../core/text';
import type { ApprovalQueue, WaitingRequest } from '../../host/approval-queue';
import { literalLabel, literalPrompt } from '../literal';

const DECLINE: vscode.QuickInputButton = { iconPath: new vscode.ThemeIcon('circle-slash'), tooltip: 'Decline' };
const DETAILS: vscode.QuickInputButton = { iconPath: new vscode.ThemeIcon('info'), tooltip: 'Show Details' };
const MAX_ACTION = 400;
const MAX_FILES = 3;

/** Puts waiting requests to the person, one at a time. Closing a box answers nothing. */
export class RequestPrompt implements vscode.Disposable {
  #open: { request: WaitingRequest; box: vscode.QuickInput } | undefined;
  readonly #alreadyShown = new WeakSet<WaitingRequest>();

  constructor(private readonly approvals: ApprovalQueue) {
    approvals.on('asked', () => this.#showNext());
    approvals.on('settled', (request) => {
      if (this.#open?.request === request) this.#close();
      this.#showNext();
    });
  }

  show(request: WaitingRequest): void {
    if (!this.approvals.waiting.includes(request)) return;
    this.#alreadyShown.add(request);
    this.#present(request, request.code === undefined ? this.#clickBox(request) : this.#codeBox(request, request.code));
  }

  dispose(): void {
    this.#close();
  }

  #showNext(): void {
    const next = this.approvals.waiting.find((request) => !this.#alreadyShown.has(request));
    if (next && !this.#open) this.show(next);
  }

  #present(request: WaitingRequest, box: vscode.QuickInput, onClosed?: () => void): void {
    this.#close();
    this.#open = { request, box };
    box.ignoreFocusOut = true;
    box.onDidHide(() => {
      if (this.#open?.box === box) this.#close();
      onClosed?.();
    });
    box.show();
  }

  #close(): void {
    const open = this.#open;
    this.#open = undefined;
    open?.box.dispose();
  }

  #codeBox(request: WaitingRequest, code: string): vscode.InputBox {
    const box = vscode.window.createInputBox();
    const question = literalPrompt(`${actionOf(request)} — ${reasonOf(request)}`);
    box.title = `Belay: type ${code} to let ${askerOf(request)} run this`;
    box.placeholder = 'The code from the title';
    box.prompt = question;
    box.buttons = [DETAILS, DECLINE];
    box.onDidTriggerButton((button) => (button === DECLINE ? this.#askForNote(request) : this.#showDetails(request)));
    box.onDidAccept(() => {
      if (box.value.trim() === '') return;
      const outcome = this.approvals.typeCode(request, box.value);
      if (outcome.kind === 'Challenge') {
        box.value = '';
        box.validationMessage = `That is not the code. ${plural(outcome.triesLeft, 'try', 'tries')} left. ${question}`;
      } else if (outcome.kind === 'Expired') {
        void vscode.window.showWarningMessage('Belay: the code has expired, so the action did not run.');
      }
    });
    return box;
  }

  #clickBox(request: WaitingRequest): vscode.QuickPick<vscode.QuickPickItem> {
    const allow = (remember: boolean) => () => this.approvals.confirm(request, { remember });
    // The box takes the focus, and Enter picks the first item, so the first item must approve nothing.
    const choices = [
      {
        label: literalLabel(actionOf(request)),
        detail: literalLabel(reasonOf(request)),
        run: () => this.#showDetails(request),
      },
      { label: '$(check) Allow Once', run: allow(false) },
      ...(request.canRemember
        ? [{ label: '$(check-all) Allow This Exact Action for the Session', run: allow(true) }]
        : []),
      { label: '$(circle-slash) Decline', run: () => this.#askForNote(request) },
    ];
    const box = vscode.window.createQuickPick<(typeof choices)[number]>();
    box.title = `Belay: let ${askerOf(request)} run this?`;
    box.items = choices;
    box.onDidChangeValue(() => (box.value = ''));
    box.onDidAccept(() => {
      if (box.value === '') box.selectedItems[0]?.run();
    });
    return box;
  }

  #askForNote(request: WaitingRequest): void {
    const box = vscode.window.createInputBox();
    box.title = `Belay: declining ${askerOf(request)}'s request`;
    box.placeholder = 'A note for the agent (optional)';
    box.prompt = 'The action will not run. The agent is told why, with your note.';
    box.onDidAccept(() => this.approvals.decline(request, box.value));
    this.#present(request, box, () => this.approvals.decline(request));
  }

  #showDetails({ verdictId }: WaitingRequest): void {
    void vscode.commands.executeCommand('belay.showLossReport', verdictId);
  }
}

function askerOf({ call, places }: WaitingRequest): string {
  return `${call.agent}${call.subAgent === undefined ? '' : "'s sub-agent"} (${onOneLine(basename(places.workspace.root))})`;
}

export function actionOf({ call }: WaitingRequest): string {
  return truncate(describeAction(call.action), MAX_ACTION);
}

export function reasonOf(request: WaitingRequest): string {
  const { verdict, isRepeat } = request;
  const [cause, ...others] = causesOf(verdict);
  const isPart = cause?.segment !== undefined && cause.segment !== actionOf(request);
  const moreRules = [...new Set(others.map(({ id }) => id))].filter((id) => id !== cause?.id);
  return [
    isRepeat ? 'More is at stake than when you approved this.' : '',
    cause?.reason,
    isPart ? `At fault: ${truncate(cause.segment ?? '', MAX_ACTION)}.` : '',
    cause?.detail && verdict.losses.length === 0 ? `(${truncate(cause.detail, MAX_ACTION)})` : '',
    moreRules.length > 0 ? `Also: ${moreRules.join(', ')}.` : '',
    describeStakes(verdict),
    filesAtStake(request),
  ]
    .filter(Boolean)
    .join(' ');
}

/** A count alone does not tell the person whether they mind. */
function filesAtStake({ verdict, places: { workspace } }: WaitingRequest): string {
  const paths = verdict.losses.flatMap((loss) => ('path' in loss ? [loss.path] : []));
  const names = paths
    .slice(0, MAX_FILES)
    .map((path) => (isWithin(path, workspace.root) && relative(workspace.root, path)) || path);
  return paths.length === 0 ? '' : `At stake: ${names.join(', ')}${paths.length > MAX_FILES ? ' and more' : ''}.`;
}
