import { randomUUID } from 'node:crypto';
import { renderSVG } from 'uqr';
import * as vscode from 'vscode';
import { messageOf } from '../../core/text';
import { PendingCode } from '../../governor/grants/pending-grant';
import { hostOf } from '../../governor/notify/ntfy';
import { forgetPairing } from '../../governor/notify/pairing';
import { DEFAULT_SERVER, describePairing, pairPhone, sendTest, serverAddress } from '../../host/phone/setup';
import type { Context } from '../context';
import { askForCode } from '../grants/confirm';
import { literalMessage, literalPrompt } from '../literal';

const TITLE = 'Belay: Answer from a Phone';

/** Each gives what to tell the person, or nothing if they cancelled. */
const WHEN_PAIRED: { label: string; run(context: Context): Promise<string | undefined> }[] = [
  {
    label: 'Send a Test Message',
    run: async ({ governor }) => `${await sendTest(governor.home.folder)} has taken a test message for your phone.`,
  },
  { label: 'Pair Again…', run: pair },
  {
    label: 'Forget the Phone',
    run({ governor }) {
      forgetPairing(governor.home.folder);
      return Promise.resolve('Belay has forgotten the topic. Its codes and buttons no longer work.');
    },
  },
];

export async function setUpPhone(context: Context): Promise<void> {
  const choice = context.host.phone.isPaired
    ? await vscode.window.showQuickPick(WHEN_PAIRED, { title: TITLE, placeHolder: 'A phone is paired.' })
    : { run: pair };
  const result = await choice?.run(context);
  context.host.emit('change');
  if (result) void vscode.window.showInformationMessage(literalMessage(result));
}

async function pair(context: Context): Promise<string | undefined> {
  const { governor, host } = context;
  const typed = await vscode.window.showInputBox({
    title: TITLE,
    prompt: 'Which ntfy server should carry your requests?',
    value: DEFAULT_SERVER,
    ignoreFocusOut: true,
    validateInput: faultInAddress,
  });
  if (typed === undefined) return undefined;
  const server = serverAddress(typed);
  const wording = { lets: 'a phone answer', prompt: describePairing(server, { isReplacing: host.phone.isPaired }) };
  if (!(await askForCode(context, new PendingCode(server, governor.now), wording))) return undefined;

  const closed = new AbortController();
  let page: vscode.WebviewPanel | undefined;
  const screen = {
    askForToken: async (why: string) =>
      vscode.window.showInputBox({ title: TITLE, prompt: literalPrompt(why), password: true, ignoreFocusOut: true }),
    // Not a document, whose text other extensions could read, and agents through them.
    showTopic(link: string, steps: string[]) {
      page = vscode.window.createWebviewPanel('belay.phone', 'Pair a Phone', vscode.ViewColumn.Active);
      page.webview.html = pairingPage(link, steps);
      page.onDidDispose(() => closed.abort());
    },
  };
  try {
    await pairPhone(governor.home.folder, server, screen, closed.signal);
    return `Your phone is paired, through ${hostOf({ server })}.`;
  } catch (error) {
    if (closed.signal.aborted) return 'No phone was paired.';
    throw error;
  } finally {
    page?.dispose();
  }
}

function faultInAddress(typed: string): string | undefined {
  try {
    serverAddress(typed);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

function pairingPage(link: string, steps: string[]): string {
  const nonce = randomUUID();
  const escaped = (text: string): string => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  return `<!doctype html>
<html lang="en">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'nonce-${nonce}'">
<style nonce="${nonce}">svg { width: 18rem } li { margin-block: 0.5em; overflow-wrap: anywhere }</style>
<h1>Pair a phone</h1>
<div role="img" aria-label="A QR code of the topic">${renderSVG(link, { border: 4 })}</div>
<ol>${steps.map((step) => `<li>${escaped(step)}</li>`).join('')}</ol>
<p>Belay is waiting for that message. Close this tab to cancel.</p>
</html>`;
}
