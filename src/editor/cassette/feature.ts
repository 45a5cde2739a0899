import * as vscode from 'vscode';
import type { Context } from '../context';
import type { Feature } from '../feature';
import type { Recordings } from './recordings';

let recordings: Recordings | undefined;

async function recordingsOf(context: Context): Promise<Recordings> {
  const { Recordings } = await import('./recordings');
  return (recordings ??= new Recordings(context));
}

export const cassetteFeature: Feature = {
  commands: {
    'belay.recordRun': async (context) => (await recordingsOf(context)).start(),
    'belay.stopRecording': async (context) => (await recordingsOf(context)).stop(),
  },
  start(context) {
    const provider: vscode.CustomReadonlyEditorProvider = {
      openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
      async resolveCustomEditor({ uri }, panel) {
        // Git's side of a diff has the working file's path, and would be shown with the wrong content.
        if (uri.scheme !== 'file')
          throw new Error('Belay opens only cassettes that are files on disk. Use the text editor for this one.');
        const { attachPanel } = await import('../panel/webview');
        attachPanel(context, panel, { route: { page: 'replays', argument: { file: uri.fsPath } }, isAlone: true });
      },
    };
    const options = { webviewOptions: { retainContextWhenHidden: true } };
    context.extension.subscriptions.push(
      vscode.window.registerCustomEditorProvider('belay.cassette', provider, options),
    );
  },
  stop: async () => recordings?.closeAll(),
};
