import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { shortPath } from '../../core/loss-summary';
import { titleOfTurn, type Stretch } from '../../core/sessions/timeline';
import { onOneLine, plural, truncate } from '../../core/text';
import type { FileRow } from '../../panel/sessions/endpoints';
import type { Sides } from '../../workspace/history/review';
import type { Context } from '../context';
import { literalLabel, literalMessage } from '../literal';
import { savedContent } from '../undo/saved-content';
import { sessionsOf } from './reader';
import { REVIEW_TITLE } from './review-title';
import { rewindWithPreview } from './rewind';

const KEPT = 'keptChanges';
const OPEN = 'openReview';
const MAX_KEPT = 5000;
const MAX_FILES = 300;
const MAX_TITLE = 40;
const MAX_NAMED = 5;

interface Opened {
  stretch: Stretch;
  only?: string;
  title: string;
}

/** The one review that is open, and the file that each of its diffs' sides belongs to. */
let current: (Opened & { paths: Map<string, string>; release(): void }) | undefined;
let watcher: vscode.Disposable | undefined;

export async function filesOf(
  context: Context,
  stretch: Stretch,
  options?: { countsLines: boolean },
): Promise<FileRow[]> {
  const kept = new Set(context.extension.workspaceState.get<string[]>(KEPT));
  const files = await sessionsOf(context).call('files', stretch, options);
  return files.map((file) => ({ ...file, isKept: kept.has(file.key) }));
}

/** Opens the multi-file diff on what is still to be decided, or on everything if nothing is. */
export async function openReview(context: Context, stretch: Stretch, only?: string): Promise<void> {
  const all = (await filesOf(context, stretch, { countsLines: false })).filter(({ path }) => (only ?? path) === path);
  const wanted = all.some(isUndecided) ? all.filter(isUndecided) : all;
  const files = wanted.slice(0, MAX_FILES);
  const reader = sessionsOf(context);
  const diffs = await reader.call(
    'diffs',
    stretch,
    files.map(({ path }) => path),
  );
  const turn = (await reader.call('timeline', stretch)).find(({ id }) => id === stretch.turn);
  const title = REVIEW_TITLE + truncate(onOneLine(turn ? titleOfTurn(turn) : `${stretch.agent}'s session`), MAX_TITLE);
  await closeReview();

  const paths = new Map<string, string>();
  const held: vscode.Disposable[] = [];
  const unshown: string[] = [];
  const side = (path: string, name: string, content: Uint8Array | undefined): vscode.Uri | undefined => {
    if (!content) return undefined;
    const saved = savedContent(context, randomUUID(), shortPath(name, stretch), content);
    held.push(saved);
    paths.set(saved.uri.authority, path);
    return saved.uri;
  };
  const resources = files.flatMap(({ path, from = path }) => {
    const found = diffs.get(path) ?? [];
    // The multi-file diff shows only text, and would leave the file out without a word.
    if (typeof found === 'string' || (isBinary(found) && only === undefined)) {
      const why = typeof found === 'string' ? found : 'it is not text. Click its name on the Sessions page to open it';
      unshown.push(`${shortPath(path, stretch)}, because ${why}`);
      return [];
    }
    return found.map(({ before, after }) => [side(path, from, before), side(path, path, after)]);
  });
  const notes = [
    ...unshown.slice(0, MAX_NAMED).map((why) => `Belay cannot show ${why}.`),
    ...(unshown.length > MAX_NAMED ? [`Nor can it show ${plural(unshown.length - MAX_NAMED, 'other file')}.`] : []),
    ...(wanted.length > files.length ? [`These are the first ${MAX_FILES} of ${plural(wanted.length, 'file')}.`] : []),
    ...(files.length === 0 ? ['The agent left no file changed.'] : []),
  ];
  if (notes.length > 0) void vscode.window.showInformationMessage(literalMessage(notes.join(' ')));
  if (resources.length === 0) return;
  current = { stretch, only, title, paths, release: () => void vscode.Disposable.from(...held).dispose() };
  await context.extension.workspaceState.update(OPEN, { stretch, only, title } satisfies Opened);
  watchTabs(context);
  const [before, after] = resources.at(-1) ?? [];
  const run = vscode.commands.executeCommand;
  if (only === undefined || !isBinary(diffs.get(only)))
    await run(
      'vscode.changes',
      title,
      resources.map((sides) => [sides[1] ?? sides[0], ...sides]),
    );
  else if (before && after) await run('vscode.diff', before, after, title);
  else await run('vscode.open', after ?? before, {}, title);
}

/** The editor brings a review's tab back after a reload, but not what it showed. */
export async function reviveReview(context: Context): Promise<void> {
  const opened = context.extension.workspaceState.get<Opened>(OPEN);
  const { tabGroups } = vscode.window;
  const stale = tabGroups.all.flatMap(({ tabs }) =>
    tabs.filter(({ label }) => opened && label.startsWith(opened.title)),
  );
  if (!opened || current || stale.length === 0) return;
  await tabGroups.close(stale);
  await openReview(context, opened.stretch, opened.only);
}

/** Keeping changes no file. It only takes this one off the list of what is still to be reviewed. */
export async function decide(
  context: Context,
  choice: 'keep' | 'revert',
  stretch: Stretch,
  path: string,
): Promise<void> {
  const file = (await filesOf(context, stretch, { countsLines: false })).find((changed) => changed.path === path);
  if (!file) throw new Error(`The agent did not change ${path} there.`);
  if (choice === 'keep') {
    const { workspaceState } = context.extension;
    const ofTurns = stretch.turn === undefined ? await sessionsOf(context).call('keysInTurns', stretch, path) : [];
    const kept = new Set([...workspaceState.get<string[]>(KEPT, []), ...ofTurns, file.key]);
    await workspaceState.update(KEPT, [...kept].slice(-MAX_KEPT));
    context.host.emit('change');
    return;
  }
  const from = stretch.turn ?? { agent: stretch.agent, session: stretch.session, at: 0 };
  await rewindWithPreview(context, stretch.workspace, {
    from,
    paths: file.from === undefined ? [path] : [path, file.from],
  });
}

/** From a diff's context menu, which names its file, or from the editor's title, where the person picks one. */
export async function decideInReview(context: Context, choice: 'keep' | 'revert', uri: unknown): Promise<void> {
  if (!current) throw new Error('No review is open. Run "Belay: Review a Turn\'s Changes" first.');
  const { stretch, only, paths } = current;
  const path =
    (uri instanceof vscode.Uri ? paths.get(uri.authority) : undefined) ?? (await pickFile(choice, stretch, paths));
  if (path === undefined) return;
  await decide(context, choice, stretch, path);
  const left = (await filesOf(context, stretch, { countsLines: false })).filter(isUndecided);
  if (left.some((file) => file.path === path)) return;
  if (only === undefined && left.length > 0) await openReview(context, stretch);
  else await closeReview();
}

async function pickFile(
  choice: string,
  stretch: Stretch,
  paths: ReadonlyMap<string, string>,
): Promise<string | undefined> {
  const focused = paths.get(vscode.window.activeTextEditor?.document.uri.authority ?? '');
  const items = [...new Set([...(focused === undefined ? [] : [focused]), ...paths.values()])].map((path) => ({
    label: literalLabel(shortPath(path, stretch)),
    path,
  }));
  if (items.length === 1) return items[0]?.path;
  return (await vscode.window.showQuickPick(items, { title: `Belay: Choose a file to ${choice}` }))?.path;
}

function isBinary(diffs: Sides[] | string | undefined): boolean {
  return Array.isArray(diffs) && diffs.some(({ before, after }) => [before, after].some((side) => side?.includes(0)));
}

function isUndecided({ isKept, isReverted }: FileRow): boolean {
  return !isKept && !isReverted;
}

/** The API does not say what a multi-file diff's tab holds, so it is known by its title. */
function isReviewTab(tab: vscode.Tab | undefined): boolean {
  return current !== undefined && tab?.label.startsWith(current.title) === true;
}

async function closeReview(): Promise<void> {
  const { tabGroups } = vscode.window;
  await tabGroups.close(tabGroups.all.flatMap(({ tabs }) => tabs.filter(isReviewTab)));
  current?.release();
  current = undefined;
}

function watchTabs({ extension }: Context): void {
  if (watcher) return;
  const { tabGroups } = vscode.window;
  const update = (): unknown =>
    vscode.commands.executeCommand('setContext', 'belay.isReviewing', isReviewTab(tabGroups.activeTabGroup.activeTab));
  watcher = vscode.Disposable.from(tabGroups.onDidChangeTabs(update), tabGroups.onDidChangeTabGroups(update));
  extension.subscriptions.push(watcher);
}
