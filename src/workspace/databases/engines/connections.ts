import { createRequire } from 'node:module';
import { connect, type Socket } from 'node:net';
import { ownBundle } from '../../../storage/bundles';
import { noAnswer, NotCoveredError, type Server } from './engine';

const ANSWER_MS = 1500;
/** Connecting costs more than a call may, so the connection that asks for the mark is kept for the next one. */
const KEEP_MS = 60_000;

export interface Connection {
  socket: Socket;
}

const kept = new Map<string, { connection: Connection; timer: NodeJS.Timeout }>();

/** Each driver is a bundle of its own, so that only a workspace with such a server pays for it. */
export function loadDriver(bundle: string): unknown {
  return createRequire(__filename)(ownBundle(bundle));
}

/** Runs `work` on a new socket, which is given up if that takes too long. */
export async function onNewSocket<Result>(server: Server, work: (socket: Socket) => Promise<Result>): Promise<Result> {
  const { host } = await server.place();
  const { port, signal } = server;
  signal.throwIfAborted();
  const socket = host.startsWith('/') ? connect(`${host}/.s.PGSQL.${port}`) : connect({ host, port, noDelay: true });
  signal.addEventListener('abort', () => socket.destroy());
  return promptly(socket, work(socket));
}

/** Closes the socket if the answer fails or is late. */
export async function promptly<Result>(socket: Socket, answer: Promise<Result>): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(noAnswer()), ANSWER_MS);
  });
  try {
    return await Promise.race([answer, late]);
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** Asks through the kept connection. `open` must hold nothing that would stand in the way of the application. */
export async function askOften<Kept extends Connection, Result>(
  server: Server,
  open: () => Promise<Kept>,
  ask: (connection: Kept) => Promise<Result>,
): Promise<Result> {
  const key = JSON.stringify([server.engine, server.host, server.port, server.name, server.user, server.password]);
  const earlier = kept.get(key);
  kept.delete(key);
  clearTimeout(earlier?.timer);
  const isAlive = earlier?.connection.socket.readyState === 'open';
  const connection = isAlive ? (earlier.connection as Kept) : await open();
  try {
    const result = await promptly(connection.socket, ask(connection));
    const drop = (): void => {
      if (kept.get(key)?.connection === connection) kept.delete(key);
      connection.socket.end();
    };
    connection.socket.unref();
    kept.set(key, { connection, timer: setTimeout(drop, KEEP_MS).unref() });
    return result;
  } catch (error) {
    // The server may have restarted since.
    if (isAlive && !(error instanceof NotCoveredError)) return askOften(server, open, ask);
    throw error;
  }
}
