import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { messageOf } from '../../core/text';
import { logged } from '../../storage/debug-log';
import { errorCode } from '../../storage/files';
import { OUTAGE_PAUSES, sendWebRequest, type WebRequest } from '../../storage/web/request';
import { DELIVERY_VARIABLE, type Delivery, type Program } from './delivery';
import { noteDelivery } from './failure';
import { publishRequest } from './ntfy';
import { readPairing } from './pairing';

const PROGRAM_TIMEOUT_MS = 15_000;

/** Delivers one alert, in a process that outlives the hook and that nothing waits for. */
export async function runCourier(): Promise<void> {
  const { belayHome, desktop, command, post, phone } = JSON.parse(process.env[DELIVERY_VARIABLE] ?? '') as Delivery;
  Reflect.deleteProperty(process.env, DELIVERY_VARIABLE);
  const failures = new Map<Program | WebRequest, string>();
  const noteOfPolicy = (what: Program | WebRequest) => (failure?: string) => {
    if (failure === undefined) failures.delete(what);
    else failures.set(what, failure);
    noteDelivery(belayHome, 'policy', [...failures.values()].join(' or '));
  };
  const pairing = phone && readPairing(belayHome);
  await Promise.all([
    // Many machines have no desktop, and that is no fault.
    desktop && run(desktop),
    command && run(command).then(noteOfPolicy(command)),
    post && send(belayHome, post, noteOfPolicy(post)),
    pairing && send(belayHome, publishRequest(pairing, phone), (failure) => noteDelivery(belayHome, 'phone', failure)),
  ]);
}

/** Says how the program failed, if it did. */
async function run({ argv: [program = '', ...args], input = '', variables }: Program): Promise<string | undefined> {
  const signal = AbortSignal.timeout(PROGRAM_TIMEOUT_MS);
  try {
    const options = {
      env: { ...process.env, ...variables },
      windowsHide: true,
      signal,
      killSignal: 'SIGKILL',
    } as const;
    const child = spawn(program, args, { ...options, stdio: ['pipe', 'ignore', 'ignore'] });
    child.stdin.on('error', () => undefined).end(input);
    const [code] = (await once(child, 'exit')) as [number | null];
    return code === 0 ? undefined : `${program} (exit code ${String(code)})`;
  } catch (error) {
    return `${program} (${signal.aborted ? 'no answer in time' : (errorCode(error) ?? messageOf(error))})`;
  }
}

/** Each failure is noted at once, and not only after the last try. */
function send(belayHome: string, request: WebRequest, note: (failure?: string) => void): Promise<void> {
  const onFailure = (error: Error): void => {
    if (!existsSync(belayHome)) throw error;
    note(`${new URL(request.url).host} (${error.message})`);
  };
  return sendWebRequest(request, { pauses: OUTAGE_PAUSES, onFailure }).then(
    () => note(),
    logged('A notification was not delivered'),
  );
}
