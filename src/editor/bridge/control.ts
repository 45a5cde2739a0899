import * as vscode from 'vscode';
import { checkOrigin, newToken } from '../../bridge/transport/admission';
import { Bridge } from '../../bridge/bridge';
import { NO_PROFILE, ACP_PROFILES } from '../../bridge/acp/profiles';
import { messageOf, plural } from '../../core/text';
import type { Context } from '../context';
import { literalLabel, literalMessage } from '../literal';
import { ConnectionsView } from './connections-view';
import { readBridgeSettings } from './settings';

const TOKEN_KEY = 'bridge.token';
const COPY = 'Copy Connection Details';

/** This window's bridge, and the commands that work it. */
export class BridgeControl {
  readonly #view = new ConnectionsView();
  readonly #secrets: vscode.SecretStorage;
  #bridge: Bridge | undefined;

  constructor(private readonly context: Context) {
    this.#secrets = context.extension.secrets;
    const follow = (work: () => unknown): void =>
      void Promise.resolve()
        .then(work)
        .catch((error: unknown) => warn(messageOf(error)));
    context.extension.subscriptions.push(
      this.#view,
      // The token may have been rotated in another window.
      this.#secrets.onDidChange(({ key }) => {
        if (key === TOKEN_KEY) follow(() => this.#useStoredToken());
      }),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration('belay.bridge')) follow(() => this.#useSettings());
      }),
    );
  }

  async start(): Promise<void> {
    if (this.#bridge) {
      this.#announce(this.#bridge);
      return;
    }
    if (!vscode.workspace.isTrusted)
      throw new Error('The bridge starts an agent in this folder, so trust the folder first.');
    const { agents, settings } = readBridgeSettings();
    const items = Array.from(agents, ([agent, command]) => ({
      agent,
      command,
      label: literalLabel(agent),
      description: literalLabel(command.join(' ')),
      detail: ACP_PROFILES.has(agent) ? undefined : `No profile: ${NO_PROFILE}`,
    }));
    const placeHolder = 'The agent to start for each client. Set its command in belay.bridge.agents.';
    const picked = await vscode.window.showQuickPick(items, { title: 'Start Bridge', placeHolder });
    if (!picked) return;

    const { host, folder, output } = this.context;
    // The editor sets this for its own processes, and it would turn an Electron program into Node.
    const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined };
    const { agent, command } = picked;
    const bridge = new Bridge({ ...settings, host, agent, command, cwd: folder, env, token: await this.#token() });
    await bridge.on('log', (line) => output.info(`Bridge: ${line}`)).listen();
    const replaced = this.#show(bridge.on('change', () => this.#show(this.#bridge)));
    await replaced?.close();
    this.#announce(bridge);
  }

  async stop(): Promise<void> {
    const stopped = this.#show(undefined);
    await stopped?.close();
    inform(stopped ? 'The bridge has stopped.' : 'The bridge is not running.');
  }

  async copyDetails(): Promise<void> {
    if (!this.#bridge) {
      inform('The bridge is not running. Run "Belay: Start Bridge" first.');
      return;
    }
    const { url, options } = this.#bridge;
    const details = { transport: 'websocket', url, headers: { Authorization: `Bearer ${options.token}` } };
    await vscode.env.clipboard.writeText(JSON.stringify(details, null, 2));
    inform("Copied the bridge's address and token.");
  }

  async rotateToken(): Promise<void> {
    await this.#secrets.store(TOKEN_KEY, newToken());
    await this.#useStoredToken();
    inform('The bridge has a new token. Clients must connect again with it.');
  }

  async close(): Promise<void> {
    const bridge = this.#bridge;
    this.#bridge = undefined;
    await bridge?.removeAllListeners().close();
  }

  async #token(): Promise<string> {
    const stored = await this.#secrets.get(TOKEN_KEY);
    if (stored) return stored;
    const token = newToken();
    await this.#secrets.store(TOKEN_KEY, token);
    return token;
  }

  async #useStoredToken(): Promise<void> {
    const token = await this.#token();
    if (this.#bridge && this.#bridge.options.token !== token) await this.#bridge.replaceToken(token);
  }

  /** These hold for new connections. The address, TLS and the agent's command wait for the next start. */
  #useSettings(): void {
    if (!this.#bridge) return;
    const { allowedOrigins, forwardPasses, personAtClient, record } = readBridgeSettings().settings;
    const changed = { allowedOrigins: allowedOrigins.map(checkOrigin), forwardPasses, personAtClient, record };
    this.#bridge.options = { ...this.#bridge.options, ...changed };
  }

  /** Returns the bridge that was shown before. */
  #show(bridge: Bridge | undefined): Bridge | undefined {
    const before = this.#bridge;
    this.#bridge = bridge;
    const count = plural(bridge?.connections.length ?? 0, 'connection');
    this.context.setStatusNote(
      'bridge',
      bridge && { tooltip: `The bridge serves ${bridge.options.agent} at ${bridge.url}, with ${count}.` },
    );
    void vscode.commands.executeCommand('setContext', 'belay.bridgeRunning', bridge !== undefined);
    this.#view.show(bridge);
    return before;
  }

  #announce({ url, options }: Bridge): void {
    const pages =
      options.allowedOrigins.length === 0 ? ' To let a web page connect, add it to belay.bridge.allowedOrigins.' : '';
    void vscode.window
      .showInformationMessage(literalMessage(`Belay: The bridge serves ${options.agent} at ${url}.${pages}`), COPY)
      .then((choice) => choice && vscode.commands.executeCommand('belay.copyBridgeDetails'));
  }
}

function inform(text: string): void {
  void vscode.window.showInformationMessage(`Belay: ${text}`);
}

function warn(text: string): void {
  void vscode.window.showWarningMessage(literalMessage(`Belay: ${text}`));
}
