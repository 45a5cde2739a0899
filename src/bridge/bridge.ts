import { randomInt, randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { readFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import { isIPv6, type AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { WebSocketServer } from 'ws';
import { findAgentProgram, type Launch } from '../cassette/agent-program';
import { newCassettePath, recordableRoute, startAgentRecording } from '../cassette/agent-recording';
import { PRIVACY_NOTICE } from '../cassette/file/format';
import { Gate } from '../core/gate';
import { messageOf } from '../core/text';
import { checkAgentName } from '../governor/freeze-store';
import { debug } from '../storage/debug-log';
import { errorCode } from '../storage/files';
import { checkOrigin, isLoopback, refusalOf, ROUTE, type Refusal } from './transport/admission';
import { withoutToken } from './transport/agent-process';
import { Connection, GOING_AWAY, type Prepared } from './transport/connection';
import { LimitedLog } from './transport/limited-log';
import { Conversation, type ConversationOptions } from './acp/conversation';
import { ACP_PROFILES, askingLaunch, NO_PROFILE } from './acp/profiles';
import { MAX_FRAME_BYTES, SUBPROTOCOL } from './transport/wire';

const KEEP_ALIVE_MS = 30_000;
const HANDSHAKE_MS = 10_000;

export interface BridgeOptions extends ConversationOptions, Launch {
  address: string;
  port: number;
  /** Paths of PEM files. */
  tlsCert?: string;
  tlsKey?: string;
  token: string;
  allowedOrigins: readonly string[];
  record: boolean;
  keepAliveMs?: number;
}

export interface ConnectionSummary {
  id: string;
  client: string | undefined;
  origin: string | undefined;
  folders: string[];
  pid: number | undefined;
  since: Date;
}

interface BridgeEvents {
  /** A connection came, went, or named its client or folder. */
  change: [];
  /** Never holds the token or a code. */
  log: [string];
}

/** Serves ACP over WebSocket. Each connection gets an agent process of its own. */
export class Bridge extends EventEmitter<BridgeEvents> {
  readonly #server: http.Server;
  readonly #upgrader = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: MAX_FRAME_BYTES,
    // A browser that offers subprotocols fails unless the server selects one.
    handleProtocols: (offered) =>
      offered.has(SUBPROTOCOL) ? SUBPROTOCOL : ([...offered].find((name) => name.startsWith('bearer.')) ?? false),
  });
  readonly #connections = new Map<Connection<Conversation>, { origin: string | undefined }>();
  /** One for all connections, so that a code shown to one client is hidden from every agent. */
  readonly #gate = new Gate(randomInt);

  readonly #refusals = new LimitedLog((line) => this.emit('log', line));

  /** Throws if the options are unsafe or cannot work. Listening is a separate step. */
  constructor(public options: BridgeOptions) {
    super();
    const { address, tlsCert, tlsKey, token, allowedOrigins, agent } = options;
    checkAgentName(agent);
    allowedOrigins.forEach(checkOrigin);
    if (!/^[!-~]+$/.test(token)) throw new Error("The bridge's token must be printable ASCII with no spaces.");
    if (!tlsCert !== !tlsKey) throw new Error('TLS needs both a certificate and a key.');
    if (!tlsCert && !isLoopback(address)) {
      throw new Error(
        `Other machines may reach "${address}", so the bridge needs a TLS certificate and key to listen there.`,
      );
    }
    findAgentProgram(options);
    if (options.record) recordableRoute(agent, { env: options.env, folder: options.cwd });
    this.#server = tlsCert && tlsKey ? secureServer(tlsCert, tlsKey) : http.createServer();
    this.#server.setTimeout(HANDSHAKE_MS);
    this.#server.on('request', (request: http.IncomingMessage) => this.#admit(request, request.socket));
    this.#server.on('upgrade', (request: http.IncomingMessage, stream: Duplex, head: Buffer) =>
      this.#admit(request, stream, head),
    );
    this.#upgrader.on('headers', (headers, request) => headers.push(`Acp-Connection-Id: ${idOf(request)}`));
  }

  get url(): string {
    const { address, port } = this.#server.address() as AddressInfo;
    return `${this.options.tlsCert ? 'wss' : 'ws'}://${isIPv6(address) ? `[${address}]` : address}:${port}${ROUTE}`;
  }

  get connections(): ConnectionSummary[] {
    return Array.from(this.#connections, ([{ relay: conversation, pid, since }, { origin }]) => {
      const folders = [...new Set(Array.from(conversation.sessions.values(), ({ folder }) => folder))];
      return { id: conversation.id, client: conversation.names.client, origin, folders, pid, since };
    });
  }

  async listen(): Promise<void> {
    const { address, port, agent } = this.options;
    try {
      await once(
        this.#server.listen(port, address === 'localhost' ? '127.0.0.1' : address.replace(/^\[|\]$/g, '')),
        'listening',
      );
    } catch (error) {
      const isBusy = errorCode(error) === 'EADDRINUSE';
      const why = isBusy
        ? 'it is in use, perhaps by another bridge. Stop that, or choose another port.'
        : messageOf(error);
      throw new Error(`The bridge cannot listen on port ${port} of ${address}: ${why}`, { cause: error });
    }
    this.#server.on('error', (error) => this.emit('log', `Could not accept a connection: ${messageOf(error)}`));
    if (!ACP_PROFILES.has(agent))
      this.emit(
        'log',
        `"${agent}" has no profile, so ${NO_PROFILE} There are profiles for ${[...ACP_PROFILES.keys()].join(', ')}.`,
      );
  }

  /** Whoever connected with the old token is cut off. */
  async replaceToken(token: string): Promise<void> {
    this.options = { ...this.options, token };
    await this.#endAll("The bridge's token was changed.");
  }

  async close(): Promise<void> {
    this.#server.close();
    this.#server.closeAllConnections();
    this.#refusals.flush();
    await this.#endAll('The bridge was stopped.');
  }

  #admit(request: http.IncomingMessage, stream: Duplex, head: Buffer = Buffer.alloc(0)): void {
    stream.on('error', (error) => {
      debug("A bridge client's socket failed", error);
      stream.destroy();
    });
    const refusal = refusalOf(request, { ...this.options, connections: this.#connections.size });
    if (refusal) return this.#refuse(stream, refusal);
    this.#upgrader.handleUpgrade(request, stream, head, (socket) => {
      const id = idOf(request);
      const log = (line: string): void => void this.emit('log', `Connection ${id.slice(0, 8)}: ${line}`);
      const changed = (): void => void this.emit('change');
      const { keepAliveMs = KEEP_ALIVE_MS } = this.options;
      log('Opened.');
      const connection = new Connection(socket, stream, {
        openRelay: (outlet) => new Conversation(id, this.options, this.#gate, outlet),
        prepare: () => this.#prepare(log),
        keepAliveMs,
        log,
        changed,
      });
      this.#connections.set(connection, { origin: request.headers.origin });
      void connection.closed.then((why) => {
        this.#connections.delete(connection);
        log(`Closed. ${why}`);
        changed();
      });
    });
  }

  #refuse(stream: Duplex, { status, reason }: Refusal): void {
    this.#refusals.write(`Refused a connection (${status}). ${reason}`);
    const lines = [
      `HTTP/1.1 ${status} ${http.STATUS_CODES[status] ?? ''}`,
      'Connection: close',
      'Content-Type: text/plain; charset=utf-8',
      'X-Content-Type-Options: nosniff',
      `Content-Length: ${Buffer.byteLength(reason) + 1}`,
      ...(status === 401 ? ['WWW-Authenticate: Bearer'] : []),
    ];
    stream.end(`${lines.join('\r\n')}\r\n\r\n${reason}\n`, () => stream.destroy());
  }

  async #prepare(log: (line: string) => void): Promise<Prepared> {
    const { agent, command, cwd, env, token, host, record } = this.options;
    const plain = { command, cwd, env: withoutToken(env, token) };
    const belayHome = host.governor.home.folder;
    const launch = askingLaunch(agent, plain, belayHome);
    if (!record) return { launch };
    const out = newCassettePath(belayHome, agent);
    const recording = await startAgentRecording({ agent, out, env: launch.env, folder: cwd, onWarning: log });
    log(`Recording to ${out}`);
    log(PRIVACY_NOTICE);
    return { launch: { ...launch, env: { ...launch.env, ...recording.env } }, close: () => recording.close() };
  }

  async #endAll(why: string): Promise<void> {
    const connections = [...this.#connections.keys()];
    for (const connection of connections) connection.end(why, GOING_AWAY);
    await Promise.all(connections.map(({ closed }) => closed));
  }
}

const ids = new WeakMap<http.IncomingMessage, string>();

function idOf(request: http.IncomingMessage): string {
  const id = ids.get(request) ?? randomUUID();
  ids.set(request, id);
  return id;
}

function secureServer(certFile: string, keyFile: string): https.Server {
  try {
    return https.createServer({
      cert: readFileSync(certFile),
      key: readFileSync(keyFile),
      handshakeTimeout: HANDSHAKE_MS,
    });
  } catch (error) {
    throw new Error(`The bridge cannot use its TLS certificate and key: ${messageOf(error)}`, { cause: error });
  }
}
