import type { HookEvent } from '../../agents/shared/dialect';
import type { AgentSession } from '../../core/action';
import type { SessionMemory } from '../../core/arbiter/session';
import { diskView } from '../../storage/disk/disk-view';
import { canonicalFolder } from '../call-context';
import type { Governor } from '../governor';

// What a session's earlier events have shown about its folders, which its later ones do not repeat.

const MAY_CHANGE_FOLDER = /\b(?:cd|chdir|pushd|popd|sl|\w+-location|source|eval)\b|(?:^|[\s;&])\.\s/i;

/** The event, with its call in the folder where earlier calls left the shell. */
export function inKeptFolder(event: HookEvent, governor: Governor): HookEvent {
  if (!('call' in event) || !event.call.keepsFolder) return event;
  const kept = (governor.stores.sessionOf(event.call).shellFolders ?? []).filter((folder) => diskView.kindOf(folder));
  const [cwd, ...mayRunIn] = new Set([...kept, canonicalFolder(event.call.cwd)]);
  return cwd && kept.length > 0 ? { ...event, call: { ...event.call, cwd, mayRunIn } } : event;
}

/** Once an event has been handled, keeps what it says about the session's folders. */
export async function noteFolders(event: HookEvent, governor: Governor): Promise<void> {
  if (event.kind === 'folder-added') {
    const addedFolders = [...new Set([...(governor.stores.sessionOf(event.who).addedFolders ?? []), event.folder])];
    return remember(governor, event.who, { addedFolders });
  }
  if (event.kind !== 'after-tool' || !event.call.keepsFolder || event.outcome === 'interrupted') return;
  const { call } = event;
  if (call.action.kind !== 'shell' || !MAY_CHANGE_FOLDER.test(call.action.command)) return;
  const [{ foldersAfter }, { cwd, places }] = await Promise.all([import('./shell-folder'), governor.contextOf(call)]);
  const shellFolders = foldersAfter(call, { cwd, places, disk: diskView, protectedPaths: [], customRules: [] });
  if (shellFolders) await remember(governor, call, { shellFolders });
}

async function remember(governor: Governor, who: AgentSession, facts: Partial<SessionMemory>): Promise<void> {
  governor.stores.inTransaction(who, await governor.contextOf(who), (transaction) => {
    transaction.session = { ...transaction.session, ...facts };
  });
}
