import * as vscode from 'vscode';
import type { Context } from '../context';

const SCHEME = 'belay-saved';

type Content = Uint8Array | (() => Promise<Uint8Array>);

/** By a URI's authority, since an image's preview drops its query and its fragment. */
const contents = new Map<string, Content>();
let registration: vscode.Disposable | undefined;

/** A read-only file for the editor to show, until it is disposed. `key` is in lower case, and names this very content. */
export function savedContent(
  { extension }: Context,
  key: string,
  path: string,
  content: Content,
): vscode.Disposable & { uri: vscode.Uri } {
  if (!registration) {
    registration = vscode.workspace.registerFileSystemProvider(SCHEME, provider(), {
      isReadonly: true,
      isCaseSensitive: true,
    });
    extension.subscriptions.push(registration);
  }
  contents.set(key, content);
  const uri = vscode.Uri.from({ scheme: SCHEME, authority: key, path: `/${path.replace(/^\/+/, '')}` });
  return Object.assign(new vscode.Disposable(() => contents.delete(key)), { uri });
}

/** A file system, and not a provider of text, so that images and other binary files open too. */
function provider(): vscode.FileSystemProvider {
  const readFile = async (uri: vscode.Uri): Promise<Uint8Array> => {
    const content = contents.get(uri.authority);
    if (!content) throw vscode.FileSystemError.FileNotFound(uri);
    return typeof content === 'function' ? content() : content;
  };
  const refuse = (uri: vscode.Uri): never => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const nothing = (): vscode.Disposable => vscode.Disposable.from();
  return {
    readFile,
    stat: async (uri) => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: (await readFile(uri)).length }),
    readDirectory: () => [],
    onDidChangeFile: nothing,
    watch: nothing,
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
}
