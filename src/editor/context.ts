import * as vscode from 'vscode';
import { messageOf } from '../core/text';
import { Governor } from '../governor/governor';
import { statusAt, type Status } from '../governor/status';
import type { ApprovalQueue } from '../host/approval-queue';
import { Host } from '../host/host';
import { markReloading } from '../host/registry';
import type { Runtime } from '../install/launcher';
import { onDebugLine } from '../storage/debug-log';
import { findHome } from '../storage/home';
import { editorState } from './editor-state';
import { watchPerson } from './evidence/watch';
import { RequestPrompt } from './requests/request-prompt';
import type { StatusNote } from './status-look';
import { TextView } from './text-view';

/** All that one window's commands and views share. */
export class Context {
  readonly governor = new Governor(findHome(), editorState);
  readonly host = new Host(this.governor, 'editor', async (...call) =>
    (await import('../hooks/handle')).handleHook(...call),
  );
  readonly approvals: ApprovalQueue = this.host.approvals;
  readonly output = vscode.window.createOutputChannel('Belay', { log: true });
  readonly text = new TextView();
  readonly prompt = new RequestPrompt(this.approvals);
  readonly notes = new Map<string, StatusNote>();
  /** Why this window is not serving hooks, if it is not. Commands still work. */
  hostFault: string | undefined;

  constructor(readonly extension: vscode.ExtensionContext) {
    const stopLogging = onDebugLine((line) => this.output.debug(line));
    extension.subscriptions.push({ dispose: stopLogging }, this.output, this.text, this.prompt);
  }

  get runtime(): Runtime {
    return { executable: process.execPath, bundle: this.extension.asAbsolutePath('dist/hook.js') };
  }

  /** The folder that the person is working in. */
  get folder(): string {
    const active = vscode.window.activeTextEditor?.document.uri;
    const holder = active && vscode.workspace.getWorkspaceFolder(active)?.uri.fsPath;
    return holder ?? editorState.openFolders()[0] ?? this.governor.home.userHome;
  }

  setStatusNote(feature: string, note: StatusNote | undefined): void {
    if (note) this.notes.set(feature, note);
    else this.notes.delete(feature);
    this.host.emit('change');
  }

  async status(): Promise<Status> {
    const status = await statusAt(this.governor, this.folder);
    return this.hostFault ? { ...status, faults: [this.hostFault, ...status.faults] } : status;
  }

  async start(): Promise<void> {
    this.governor.useWorkers(this.extension.asAbsolutePath('dist/pipeline-worker.js'));
    const { subscriptions } = this.extension;
    // Even if this window serves no hook, whoever judges must know what is the person's.
    subscriptions.push(watchPerson(this.governor.evidence));
    this.host.on('trouble', (message) => this.output.error(message));
    try {
      await this.host.listen(editorState.openFolders());
      subscriptions.push(vscode.workspace.onDidChangeWorkspaceFolders(() => this.#serveOpenFolders()));
    } catch (error) {
      this.hostFault = `This window cannot take requests from agents: ${messageOf(error)}`;
    }
  }

  async stop(): Promise<void> {
    if (this.approvals.waiting.length > 0) markReloading(this.governor.home);
    await this.host.close();
    this.governor.close();
  }

  #serveOpenFolders(): void {
    try {
      this.host.setFolders(editorState.openFolders());
    } catch (error) {
      this.output.error(messageOf(error));
    }
  }
}
