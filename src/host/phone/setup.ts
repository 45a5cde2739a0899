import { randomBytes, randomInt } from 'node:crypto';
import { CODE_ALPHABET } from '../../core/gate';
import { PHONE_TOPIC_LENGTH, PHONE_TOPIC_PREFIX } from '../../core/secrets/phone-topic';
import { messageOf } from '../../core/text';
import { MINUTE } from '../../core/time';
import { noteDelivery } from '../../governor/notify/failure';
import { hostOf, publishRequest, subscribeRequest } from '../../governor/notify/ntfy';
import { forgetPairing, readPairing, savePairing, type Pairing } from '../../governor/notify/pairing';
import { logged } from '../../storage/debug-log';
import { sendWebRequest, WebError, type WebRequest } from '../../storage/web/request';
import { SentRequests } from './sent-requests';
import { Subscription, type Reply } from './subscription';

export const DEFAULT_SERVER = 'https://ntfy.sh';
const REPLY_WITHIN_MS = 10 * MINUTE;

/** Where the person sets up their phone: a terminal, or the editor. */
export interface SetupScreen {
  /** Nothing if they give none. */
  askForToken(why: string): Promise<string | undefined>;
  /** `link` is for the QR code. The steps hold the topic, so they are for the person's eyes only. */
  showTopic(link: string, steps: string[]): void | Promise<void>;
}

/** The server's address as it is stored. Throws if it is none. */
export function serverAddress(typed: string): string {
  const url = URL.canParse(typed.trim()) ? new URL(typed.trim()) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Error('Expected an address that begins with https:// or http://.');
  if (url.username || url.password)
    throw new Error('Leave out the password. Belay asks for an access token if it needs one.');
  if (url.search || /[^/]/.test(url.pathname))
    throw new Error("Give only the server's address. Belay makes the topic.");
  return url.origin;
}

/** What the person agrees to by typing the code. */
export function describePairing(server: string, { isReplacing }: { isReplacing: boolean }): string {
  return [
    `Belay will send each request through ${hostOf({ server })}, with its command and the names of the files at stake.`,
    'That server, and anyone who learns the topic, can read them and approve calls.',
    server.startsWith('http:') ? 'So can anyone on the network between, because http:// is not encrypted.' : '',
    isReplacing ? 'The phone that is paired now will hear no more.' : '',
  ]
    .filter(Boolean)
    .join(' ');
}

/** Makes a topic, shows it, and keeps it once the person has replied on it. Until then, nothing changes. */
export async function pairPhone(
  belayHome: string,
  server: string,
  screen: SetupScreen,
  signal: AbortSignal,
): Promise<void> {
  const letters = Array.from({ length: PHONE_TOPIC_LENGTH }, () =>
    CODE_ALPHABET.charAt(randomInt(CODE_ALPHABET.length)),
  );
  const topic = PHONE_TOPIC_PREFIX + letters.join('').toLowerCase();
  const pairing = await greet({ server, topic, key: randomBytes(32).toString('hex') }, screen);
  const link = `ntfy://${hostOf(pairing)}/${topic}${server.startsWith('http:') ? '?secure=false' : ''}`;
  await screen.showTopic(link, [
    `Scan this to subscribe in the ntfy app, or subscribe by hand to ${server}/${topic}`,
    'Then send any message to that topic from the phone.',
  ]);
  const reply = await firstReply(pairing, signal);

  forgetPairing(belayHome);
  new SentRequests(belayHome, pairing.key).claimReply(reply.id);
  for (const route of ['phone', 'replies'] as const) noteDelivery(belayHome, route);
  savePairing(belayHome, pairing);
  await say(pairing, 'This phone is paired', 'Requests will come here.').catch(logged('The phone was not told'));
}

/** Gives the server's name. Throws if no phone is paired, or the server does not take the message. */
export async function sendTest(belayHome: string): Promise<string> {
  const pairing = readPairing(belayHome);
  if (!pairing) throw new Error('No phone is paired. `belay notify setup` pairs one.');
  await tryTopic(pairing, 'A test from Belay', 'Requests will reach this phone.').catch((error: unknown) => {
    throw unreachable(pairing, error);
  });
  noteDelivery(belayHome, 'phone');
  return hostOf(pairing);
}

/** Sends the first message. A token is asked for only if the server demands one, since each button must carry it. */
async function greet(pairing: Pairing, screen: SetupScreen): Promise<Pairing> {
  try {
    await tryTopic(pairing, 'Pair this phone with Belay', 'Send any message to this topic, to finish.');
    return pairing;
  } catch (error) {
    if (!isDenied(error) || pairing.token !== undefined) throw unreachable(pairing, error);
  }
  const why = `${hostOf(pairing)} needs an access token that may read and write the topics ${PHONE_TOPIC_PREFIX}*.`;
  const token = (await screen.askForToken(why))?.trim();
  if (!token) throw new Error(`${why} No phone was paired.`);
  if (!/^[!-~]+$/.test(token)) throw new Error('That is not an access token. One begins with tk_, and has no spaces.');
  return greet({ ...pairing, token }, screen);
}

async function tryTopic(pairing: Pairing, title: string, message: string): Promise<void> {
  await sendOnce(subscribeRequest(pairing, 'all', { isPoll: true }));
  await say(pairing, title, message);
}

function say(pairing: Pairing, title: string, message: string): Promise<void> {
  return sendOnce(publishRequest(pairing, { title, message, priority: 3 }));
}

function sendOnce(request: WebRequest): Promise<void> {
  return sendWebRequest(request, { pauses: [] });
}

async function firstReply(pairing: Pairing, cancelled: AbortSignal): Promise<Reply> {
  const done = new AbortController();
  const timer = setTimeout(() => done.abort(), REPLY_WITHIN_MS);
  const heard: { reply?: Reply; failure?: string } = {};
  const subscriber = {
    onReply(reply: Reply) {
      heard.reply = reply;
      done.abort();
    },
    onContact: (failure?: string) => void (heard.failure = failure),
  };
  await new Subscription(pairing, subscriber, AbortSignal.any([cancelled, done.signal])).follow();
  clearTimeout(timer);
  if (heard.reply) return heard.reply;
  if (heard.failure !== undefined) throw unreachable(pairing, heard.failure);
  throw new Error(`${cancelled.aborted ? 'You cancelled' : 'No reply came in ten minutes'}, so no phone was paired.`);
}

function isDenied(error: unknown): boolean {
  return error instanceof WebError && (error.status === 401 || error.status === 403);
}

function unreachable(pairing: Pairing, error: unknown): Error {
  const what = isDenied(error) ? 'does not accept the access token' : 'could not be reached as an ntfy server';
  return new Error(`${hostOf(pairing)} ${what} (${messageOf(error)}).`);
}
