import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';
import * as z from 'zod';
import { messageOf } from '../../core/text';
import type { Route, Start, ToHost, ToPanel } from '../../panel/protocol';
import { debug } from '../../storage/debug-log';
import type { Context } from '../context';
import { literalMessage } from '../literal';
import type { Caller } from './handler';
import { HANDLERS } from './handlers';

const MESSAGE: z.ZodType<ToHost> = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('ready') }),
  z.strictObject({ kind: z.literal('request'), id: z.int(), name: z.string().max(100), params: z.unknown() }),
]);

export interface AttachedPanel {
  open(route: Route): void;
  /** Has the pages ask again for what they show. */
  refresh(): void;
}

/** Runs the governance panel in any webview panel, until that is disposed. */
export function attachPanel(context: Context, panel: vscode.WebviewPanel, start: Start = {}): AttachedPanel {
  const { webview } = panel;
  const { host, approvals, extension, output } = context;
  let isReady = false;
  let isDisposed = false;
  let { route } = start;
  const post = (message: ToPanel): void => {
    if (!isDisposed) void webview.postMessage(message);
  };
  const refresh = (): void => {
    if (isReady && !isDisposed && panel.visible) post({ kind: 'changed' });
  };

  const receive = (data: unknown): void => {
    const { data: message, error } = MESSAGE.safeParse(data);
    if (!message) return output.error(`The panel sent a malformed message: ${z.prettifyError(error)}`);
    if (message.kind === 'request') return void answer(message, { context, panel }).then(post);
    isReady = true;
    post({ kind: 'start', route, isAlone: start.isAlone });
    // A webview that loads again goes back to where the person left it.
    route = undefined;
  };

  const listeners = [webview.onDidReceiveMessage(receive), panel.onDidChangeViewState(refresh)];
  host.on('change', refresh);
  approvals.on('asked', refresh).on('settled', refresh);
  panel.onDidDispose(() => {
    isDisposed = true;
    for (const listener of listeners) listener.dispose();
    host.off('change', refresh);
    approvals.off('asked', refresh).off('settled', refresh);
  });

  const dist = vscode.Uri.joinPath(extension.extensionUri, 'dist');
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
  webview.html = pageHtml(webview, dist);
  return {
    refresh,
    open(next) {
      if (isReady) post({ kind: 'open', route: next });
      else route = next;
    },
  };
}

async function answer({ id, name, params }: Extract<ToHost, { kind: 'request' }>, caller: Caller): Promise<ToPanel> {
  const handler = HANDLERS.find((known) => known.name === name);
  try {
    if (!handler) throw new Error(`The panel has no request named "${name}".`);
    return { kind: 'reply', id, result: await handler.run(params, caller) };
  } catch (error) {
    debug(`The panel's "${name}" request failed`, error);
    if (handler?.isAction) void vscode.window.showErrorMessage(literalMessage(`Belay: ${messageOf(error)}`));
    return { kind: 'reply', id, error: messageOf(error) };
  }
}

function pageHtml(webview: vscode.Webview, dist: vscode.Uri): string {
  const nonce = randomBytes(16).toString('base64');
  const address = (file: string): string => webview.asWebviewUri(vscode.Uri.joinPath(dist, file)).toString();
  const own = webview.cspSource;
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${own}; font-src ${own}; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Belay</title>
    <link rel="stylesheet" href="${address('panel.css')}">
    <script defer nonce="${nonce}" src="${address('panel.js')}"></script>
  </head>
  <body></body>
</html>`;
}
