import type * as vscode from 'vscode';
import type { GrantTerms } from '../../core/grants/grant';
import { messageOf } from '../../core/text';
import { PendingGrant } from '../../governor/grants/pending-grant';
import type { Context } from '../context';
import { codeBox } from '../requests/boxes';

interface Wording {
  lets: string;
  prompt: string;
  buttons?: Map<vscode.QuickInputButton, { run(): void; closes: boolean }>;
}

/** Makes the grants if the person types their code, and says whether they did. */
export function confirmGrant(
  { governor, host }: Context,
  terms: readonly GrantTerms[],
  wording: Wording,
): Promise<boolean> {
  const pending = new PendingGrant(governor, terms);
  return new Promise((resolve, reject) => {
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
        let outcome: ReturnType<PendingGrant['typeCode']> = { kind: 'NotTypedByUser' };
        closeIf(() => (outcome = pending.typeCode(text)).kind !== 'Challenge');
        return outcome;
      },
    });
    box.ignoreFocusOut = true;
    box.buttons = [...(wording.buttons?.keys() ?? [])];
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
      resolve(pending.made.length > 0);
    });
    box.show();
  });
}
