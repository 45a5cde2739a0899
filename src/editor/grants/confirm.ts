import type * as vscode from 'vscode';
import { messageOf } from '../../core/text';
import type { PendingCode } from '../../governor/grants/pending-grant';
import type { Context } from '../context';
import { codeBox } from '../requests/boxes';

interface Wording {
  lets: string;
  prompt: string;
  buttons?: Map<vscode.QuickInputButton, { run(): void; closes: boolean }>;
  /** What typing "no" does, besides closing the box. */
  decline?(): void;
}

/** Asks for the code, and says whether the person typed it. */
export function askForCode({ approvals, host }: Context, pending: PendingCode, wording: Wording): Promise<boolean> {
  return new Promise((resolve, reject) => {
    let isApproved = false;
    const closeIf = (work: () => boolean): void => {
      try {
        if (work()) box.hide();
      } catch (error) {
        reject(new Error(messageOf(error)));
        box.hide();
      }
    };
    const box = codeBox({
      ...wording,
      code: pending.code,
      typeCode(text) {
        let outcome: ReturnType<PendingCode['typeCode']> = { kind: 'NotTypedByUser' };
        closeIf(() => (isApproved = (outcome = pending.typeCode(text)).kind === 'Approved'));
        return outcome;
      },
      decline: () =>
        closeIf(() => {
          wording.decline?.();
          return true;
        }),
    });
    box.ignoreFocusOut = true;
    box.buttons = [...(wording.buttons?.keys() ?? [])];
    box.onDidChangeValue(() => approvals.noteTyping());
    box.onDidTriggerButton((button) =>
      closeIf(() => {
        const pressed = wording.buttons?.get(button);
        pressed?.run();
        return pressed?.closes ?? false;
      }),
    );
    box.onDidHide(() => {
      box.dispose();
      host.emit('change');
      resolve(isApproved);
    });
    box.show();
  });
}
