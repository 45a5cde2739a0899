import * as vscode from 'vscode';
import { logged } from '../../storage/debug-log';
import type { Context } from '../context';

const LOOK_EVERY_MS = 1000;
/** A window that is only busy answers sooner. */
const SILENT_LOOKS = 10;

/**
 * On a remote, the extension outlives a tab that crashed or a connection that dropped, by hours. So while a request
 * waits, this checks that the window still answers. If it does not, its requests go to a window or terminal that does.
 */
export function handOverWhenUnseen({ approvals, host }: Context): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  /** How often the window has been looked at since it was called, if it has yet to answer. */
  let silentLooks: number | undefined;
  const onAnswer = (): void => {
    silentLooks = undefined;
    host.stepBackIn();
  };
  const look = (): void => {
    if (silentLooks === undefined) {
      silentLooks = 0;
      Promise.resolve(vscode.commands.executeCommand('setContext', 'belay.isRequestWaiting', true))
        .finally(onAnswer)
        .catch(logged('The window could not be called'));
    } else if (++silentLooks >= SILENT_LOOKS) host.stepAside();
  };
  const follow = (): void => {
    if (approvals.waiting.length > 0) return void (timer ??= setInterval(look, LOOK_EVERY_MS));
    clearInterval(timer);
    timer = undefined;
  };
  approvals.on('asked', follow).on('settled', follow);
  return new vscode.Disposable(() => clearInterval(timer));
}
