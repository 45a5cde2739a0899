import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import { agentsWith } from '../../agents/registry';
import type { Environment } from '../../agents/shared/route';
import { newCassettePath, startAgentRecording, type AgentRecording } from '../../cassette/agent-recording';
import { PRIVACY_NOTICE } from '../../cassette/file/format';
import { messageOf, plural } from '../../core/text';
import type { Context } from '../context';
import { literalMessage } from '../literal';
import { openPanel } from '../panel/open';

const CHOICES = agentsWith('recording').map(({ name, label, recording }) => ({
  label: recording.label ?? label,
  agent: name,
}));

const REFOCUS_MS = 300;

interface Run {
  label: string;
  file: string;
  exchanges: number;
  warning?: string;
}

/** This window's recordings. Each lasts as long as its terminal. */
export class Recordings {
  readonly #running = new Map<vscode.Terminal, { run: Run; recording: AgentRecording }>();

  constructor(private readonly context: Context) {
    context.extension.subscriptions.push(
      vscode.window.onDidCloseTerminal((terminal) => {
        this.#finish(terminal).catch((error: unknown) => context.output.error(messageOf(error)));
      }),
    );
  }

  async start(): Promise<void> {
    // The folder's own agent settings may name the provider, which would be sent the person's key.
    if (!vscode.workspace.isTrusted) throw new Error('Trust this folder before you run an agent in it.');
    const choice = await vscode.window.showQuickPick(CHOICES, {
      title: 'Record an Agent Run',
      placeHolder: 'The agent to record',
    });
    if (!choice) return;
    const { agent, label } = choice;
    const { folder, governor, output } = this.context;
    const run: Run = { label, file: newCassettePath(governor.home.folder, agent), exchanges: 0 };
    const recording = await startAgentRecording({
      agent,
      out: run.file,
      env: terminalEnvironment(),
      folder,
      worksThere: true,
      onExchange: (count) => {
        run.exchanges = count;
        this.#showStatus();
      },
      onWarning: (message) => {
        output.warn(message);
        if (!run.warning) void vscode.window.showWarningMessage(literalMessage(`Belay: ${message}`));
        run.warning = message;
        this.#showStatus();
      },
    });
    const terminal = vscode.window.createTerminal({
      name: `Recording ${label}`,
      iconPath: new vscode.ThemeIcon('record'),
      cwd: folder,
      env: recording.env,
      message: `Belay records ${label} in this terminal until you close it. ${PRIVACY_NOTICE}`,
      // The recorder ends with this window, so a revived terminal would point at nothing.
      isTransient: true,
    });
    this.#running.set(terminal, { run, recording });
    terminal.show();
    // A page that had the focus before the picker takes it back a moment after that closes.
    void Promise.all([terminal.processId, delay(REFOCUS_MS)]).then(
      () => this.#running.has(terminal) && terminal.show(),
    );
    // Not yet run, so that the person can add options.
    terminal.sendText([agent, ...recording.args].join(' '), false);
    this.#showStatus();
  }

  async stop(): Promise<void> {
    const choices = [...this.#running].map(([terminal, { run }]) => ({
      terminal,
      label: run.label,
      description: plural(run.exchanges, 'exchange'),
    }));
    if (choices.length === 0) throw new Error('Nothing is being recorded.');
    const choice =
      choices.length > 1 ? await vscode.window.showQuickPick(choices, { title: 'Stop Recording' }) : choices[0];
    if (!choice) return;
    const detail = 'The agent reaches its provider through the recorder, so its terminal closes too.';
    if (
      await vscode.window.showWarningMessage(
        `Stop recording ${choice.label}?`,
        { modal: true, detail },
        'Stop Recording',
      )
    )
      choice.terminal.dispose();
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#running.values()].map(({ recording }) => recording.close()));
  }

  async #finish(terminal: vscode.Terminal): Promise<void> {
    const { run, recording } = this.#running.get(terminal) ?? {};
    if (!run || !recording) return;
    this.#running.delete(terminal);
    await recording.close();
    this.#showStatus();
    if (run.exchanges === 0) {
      const hint = "If the agent ran, your shell's startup files may have set its provider's address.";
      void vscode.window.showInformationMessage(`Belay recorded nothing from ${run.label}. ${hint}`);
    } else if (
      await vscode.window.showInformationMessage(
        `Belay recorded ${plural(run.exchanges, 'exchange')} of ${run.label}. ${PRIVACY_NOTICE}`,
        'Open',
      )
    ) {
      await openPanel(this.context, { page: 'replays', argument: { file: run.file } });
    }
  }

  #showStatus(): void {
    const lines = [...this.#running.values()].map(({ run }) =>
      `Recording ${run.label}: ${plural(run.exchanges, 'exchange')}. ${run.warning ?? ''}`.trim(),
    );
    const click = { command: 'belay.stopRecording', purpose: 'stop recording' };
    this.context.setStatusNote(
      'cassette',
      lines.length > 0 ? { label: 'Recording', tooltip: lines.join(' '), click } : undefined,
    );
  }
}

/** The environment that a new terminal would get. */
function terminalEnvironment(): Environment {
  const platform = process.platform === 'win32' ? 'windows' : process.platform === 'darwin' ? 'osx' : 'linux';
  const added =
    vscode.workspace.getConfiguration('terminal.integrated.env').get<Record<string, string | null>>(platform) ?? {};
  const resolved = (value: string | null): string | undefined =>
    value?.replace(/\$\{env:(\w+)\}/g, (_, name: string) => process.env[name] ?? '');
  return {
    ...process.env,
    ...Object.fromEntries(Object.entries(added).map(([name, value]) => [name, resolved(value)])),
  };
}
