import { resolve } from 'node:path';
import { dialectOf, folderOf, readEvent, writeReply } from '../agents/hook-wire';
import type { Dialect, HookEvent, Reply } from '../agents/shared/dialect';
import { pathsWrittenBy, type ToolCall } from '../core/action';
import type { Verdict } from '../core/arbiter/verdict';
import { canonicalFolder } from '../governor/call-context';
import { inKeptFolder, noteFolders } from '../governor/folders/session-folders';
import type { Governor } from '../governor/governor';
import { adviceText, OPENING_CONTEXT, refusalText } from '../governor/wording/model-text';
import { noticesForModel, noticesForPerson } from '../governor/wording/notice-text';
import type { JournalNews } from '../governor/pipeline';
import type { HookHandler } from '../host/host';
import { hearLastWord } from '../host/phone/last-word';
import { Presence } from '../host/presence';
import { SAMPLE_REFUSAL, SAMPLE_SESSION } from '../install/launcher-protocol';
import { closeUndoForModel, undoForModel } from './undo-for-model';

/** Handles one hook call. It is the same in a host and in a hook that judges by itself. */
export const handleHook: HookHandler = async (entry, payload, context) => {
  const { sender, event: reported } = readEvent(entry, payload, context.governor.home.userHome);
  const cwd = folderOf(reported);
  if (sender !== entry && cwd !== undefined) {
    // The sender's own entry gets this call too, and one question is enough.
    const { hasLiveEntry } = await import('../install/inspect');
    if (hasLiveEntry(sender, context.governor.home, cwd, context.governor.editor.view)) return '';
  }
  const event = inKeptFolder(reported, context.governor);
  const reply = await replyTo(entry, event, dialectOf(sender), context);
  await noteFolders(event, context.governor);
  return writeReply(sender, reply);
};

async function replyTo(
  entry: string,
  event: HookEvent,
  { advisesAt }: Dialect,
  { governor, asker, signal }: Parameters<HookHandler>[2],
): Promise<Reply | undefined> {
  switch (event.kind) {
    case 'session-start': {
      const faults = governor.faultsIn((await governor.beginTurn(event.who)).context);
      return {
        kind: 'opening',
        text: OPENING_CONTEXT,
        warning: faults.length > 0 ? `Belay: ${faults.join(' ')}` : undefined,
      };
    }
    case 'prompt':
      new Presence(governor.home.folder).markActive();
      return noticeIn(await governor.beginTurn(event.who, { prompt: event.prompt }), event, governor);
    case 'wake-up':
      return noticeIn(await governor.followTasks(event.who, event.tasks, { takesNotices: true }), event, governor);
    case 'before-tool': {
      const { reportedAs } = event;
      if (event.call.session === SAMPLE_SESSION) return replyToSample(await preview(governor, event.call));
      await hearLastWord(governor, event.call);
      const ruling = await governor.govern(event.call, { via: 'hook', asker, signal });
      if (!ruling.proceeds) return { kind: 'deny', text: refusalText(ruling), reportedAs };
      governor.editor.saves?.expect(editedInEditor(event.call));
      const text = (await undoForModel(event.call, governor)) ?? adviceText(ruling.verdict);
      // Nothing can be added to a skill's command.
      return advisesAt === 'before-tool' && reportedAs === undefined ? asAdvice(text) : undefined;
    }
    case 'after-tool': {
      await governor.editor.saves?.waitFor(editedInEditor(event.call));
      const { call, outcome, failure, isTimedOut, task } = event;
      const news = await governor.finish(call, outcome, { failure, isTimedOut, task, takesNotices: true });
      const undone = await closeUndoForModel(call, governor);
      const notice = await noticeIn(news, event, governor);
      if (notice ?? (advisesAt !== 'after-tool' || call.action.kind !== 'shell')) return notice;
      return asAdvice(undone ?? adviceText(await preview(governor, call)));
    }
    case 'settings-change': {
      const { objectionToChange } = await import('../install/settings/settings-change');
      const text = objectionToChange(entry, event, governor.home);
      return text === undefined ? undefined : { kind: 'keep-settings', text };
    }
    case 'turn-end':
      await governor.endTurn(event.who, event.tasks);
      return undefined;
    case 'sub-agent-end':
      await governor.followTasks(event.who, event.tasks ?? {});
      return undefined;
    case 'session-end':
      await governor.endSession(event.who);
      return undefined;
    case 'folder-added':
    case 'other':
      return undefined;
  }
}

async function noticeIn({ notices }: JournalNews, event: HookEvent, governor: Governor): Promise<Reply | undefined> {
  if (notices.length === 0) return undefined;
  const { belayCommand } = await import('../install/belay-command');
  const command = belayCommand(governor.home);
  return {
    kind: 'notice',
    event,
    text: noticesForModel(notices, command),
    warning: noticesForPerson(notices, command),
  };
}

function editedInEditor({ savesInEditor, action, cwd }: ToolCall): string[] {
  return savesInEditor ? pathsWrittenBy(action).map((path) => canonicalFolder(resolve(cwd, path))) : [];
}

async function preview(governor: Governor, call: ToolCall): Promise<Verdict> {
  return governor.previewer(call.agent, await governor.contextOf(call))(call.action);
}

function asAdvice(text: string | undefined): Reply | undefined {
  return text === undefined ? undefined : { kind: 'advice', text };
}

function replyToSample({ allowed }: Verdict): Reply | undefined {
  return allowed ? undefined : { kind: 'deny', text: SAMPLE_REFUSAL };
}
