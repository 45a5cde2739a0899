import { isUtf8 } from 'node:buffer';
import type { Duplex } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import type { WebSocket } from 'ws';
import type { Launch } from '../../cassette/agent-program';
import { messageOf } from '../../core/text';
import { errorCode } from '../../storage/files';
import { AgentProcess } from './agent-process';
import { LimitedLog } from './limited-log';
import type { Outlet, Relay } from './relay';
import { LineReader, MAX_QUEUED_BYTES } from './wire';

export const GOING_AWAY = 1001;
const INVALID_TEXT = 1007;
const SERVER_ERROR = 1011;
const MAX_CLOSE_REASON_BYTES = 123;
/** An agent that fails at once is reported in the reply to `initialize`, so the client gets this long to send it. */
const FIRST_MESSAGE_MS = 1000;
const CLOSE_MS = 2000;

/** How to start one connection's agent, and what to put away afterwards. */
export interface Prepared {
  launch: Launch;
  close?: () => Promise<void>;
}

export interface ConnectionOptions<R extends Relay> {
  openRelay: (outlet: Outlet) => R;
  keepAliveMs: number;
  prepare: () => Promise<Prepared>;
  log: (line: string) => void;
  changed: () => void;
}

/** One socket and its agent process. Each waits for the other, and they end together. */
export class Connection<R extends Relay> {
  readonly relay: R;
  readonly since = new Date();
  /** Settles, with the reason, once the socket and the agent's processes have gone. */
  readonly closed: Promise<string>;
  #agent: AgentProcess | undefined;
  #isAlive = true;
  #hasSpoken = false;
  #isEnding = false;
  #end!: (ending: { why: string; code: number }) => void;

  /** `stream` is the one beneath the socket. */
  constructor(
    private readonly socket: WebSocket,
    private readonly stream: Duplex,
    private readonly options: ConnectionOptions<R>,
  ) {
    const { openRelay, changed } = options;
    const log = new LimitedLog(options.log);
    const ending = new Promise<{ why: string; code: number }>((resolve) => (this.#end = resolve));
    const toClient = (text: string): void => this.#toClient(text);
    const toAgent = (text: string): void => this.#toAgent(text);
    this.relay = openRelay({ toClient, toAgent, log: log.write, changed, end: (why) => this.end(why) });

    socket.pause();
    socket.on('message', (data: Buffer, isBinary) => this.#read(data, isBinary));
    socket.on('pong', () => (this.#isAlive = true));
    socket.on('close', () => this.end('The client left.'));
    socket.on('error', (error) => {
      const isTooLarge = errorCode(error) === 'WS_ERR_UNSUPPORTED_MESSAGE_LENGTH';
      this.end(isTooLarge ? 'A frame is over the limit of 16 MiB.' : `The socket failed: ${messageOf(error)}`);
    });
    stream.on('drain', () => {
      this.#isAlive = true;
      this.#agent?.child.stdout.resume();
    });
    this.closed = this.#run(ending).finally(() => log.flush());
  }

  get pid(): number | undefined {
    return this.#agent?.child.pid;
  }

  end(why: string, code = SERVER_ERROR): void {
    this.#end({ why, code });
  }

  async #run(ending: Promise<{ why: string; code: number }>): Promise<string> {
    const keepAlive = setInterval(() => this.#keepAlive(), this.options.keepAliveMs);
    let prepared: Prepared | undefined;
    try {
      prepared = await this.options.prepare();
      this.#start(prepared.launch);
    } catch (error) {
      void this.#agentEnded(messageOf(error));
    }
    this.socket.resume();

    const { why, code } = await ending;
    clearInterval(keepAlive);
    this.#isEnding = true;
    const report = (error: unknown): void => this.options.log(messageOf(error));
    const hangUp = this.relay
      .close(why)
      .catch(report)
      .then(() => this.#hangUp(why, code));
    await Promise.all([hangUp, this.#agent?.stop()]);
    await prepared?.close?.().catch(report);
    return why;
  }

  #start(launch: Launch): void {
    const agent = (this.#agent = new AgentProcess(launch));
    const { stdin, stdout } = agent.child;
    const lines = new LineReader((line) => this.relay.fromAgent(line));
    stdin.on('drain', () => this.socket.resume()).on('close', () => this.socket.resume());
    stdout.on('end', () => this.#isEnding || lines.flush());
    stdout.on('data', (chunk: Buffer) => {
      if (this.#isEnding) return;
      // One write for all the lines of a chunk.
      this.stream.cork();
      try {
        lines.push(chunk);
      } catch (error) {
        this.end(`The agent's output cannot be relayed. ${messageOf(error)}`);
      }
      this.stream.uncork();
      if (this.stream.writableNeedDrain && !agent.hasExited) stdout.pause();
    });
    void agent.ended.then((why) => this.#agentEnded(why));
    this.options.changed();
  }

  async #agentEnded(why: string): Promise<void> {
    this.relay.agentEnded(why);
    if (!this.#hasSpoken) await delay(FIRST_MESSAGE_MS);
    this.end(why);
  }

  #read(data: Buffer, isBinary: boolean): void {
    this.#isAlive = this.#hasSpoken = true;
    if (isBinary && !isUtf8(data)) this.end('A binary frame is not UTF-8 text.', INVALID_TEXT);
    else if (!this.#isEnding) this.relay.fromClient(data.toString());
  }

  #toClient(text: string): void {
    if (this.socket.bufferedAmount > MAX_QUEUED_BYTES) this.end('The client has stopped reading.');
    else if (this.socket.readyState === this.socket.OPEN) this.socket.send(text);
  }

  #toAgent(text: string): void {
    const stdin = this.#agent?.child.stdin;
    if (!stdin?.writable) return;
    if (stdin.writableLength > MAX_QUEUED_BYTES) this.end('The agent has stopped reading.');
    else if (!stdin.write(`${text}\n`)) this.socket.pause();
  }

  #keepAlive(): void {
    // A paused socket shows no pong. If its client has gone, writing the ping fails.
    if (!this.#isAlive && !this.socket.isPaused) return this.end('The client stopped answering pings.');
    this.#isAlive = false;
    this.socket.ping();
  }

  async #hangUp(why: string, code: number): Promise<void> {
    const { socket } = this;
    if (socket.readyState === socket.CLOSED) return;
    const closed = new Promise((resolve) => socket.once('close', resolve));
    const timer = setTimeout(() => socket.terminate(), CLOSE_MS);
    const [firstLine = ''] = why.split(/ Its last output|\n/);
    const { read } = new TextEncoder().encodeInto(firstLine, new Uint8Array(MAX_CLOSE_REASON_BYTES));
    socket.resume();
    socket.close(code, firstLine.slice(0, read));
    await closed;
    clearTimeout(timer);
  }
}
