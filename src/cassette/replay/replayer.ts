import { finished } from 'node:stream/promises';
import { messageOf } from '../../core/text';
import { bytesOf, Collector, kindOf } from '../file/body';
import { allowedHeaders, type Exchange } from '../file/format';
import { hangUp, headerPairs, listenOnLoopback, refuse, type ProviderRequest, type Loopback } from '../loopback';
import { foldersOf, holdsMask, Masker } from '../masker';
import { placeMapper, recordedPlaces, type RecordedPaths } from '../places';
import type { Cassette } from '../file/reader';
import { Recorder, type RecorderOptions } from '../record/recorder';
import { editPayload, isEventStream } from '../streams';
import { answerOf, callsIn, commandOf, toldIn } from '../turn';
import { requestHashOf } from './canonical';
import { describeMiss, Matcher, type Miss } from './matcher';

export interface ReplayOptions {
  cassette: Cassette;
  /** Where the agent runs now. */
  places: RecordedPaths;
  /** Serves the exchanges before `until`, then goes to the provider. All of it is recorded anew. */
  live?: RecorderOptions & { until: number };
  /** The run was recorded with a login that the agent now lacks, so requests match on their conversation alone. */
  lacksLogin?: boolean;
  onWarning?: (message: string) => void;
}

export interface ReplaySummary {
  served: number;
  unused: number;
  live: number;
  misses: Miss[];
  /** Why the new cassette ends early, if it does. */
  fault: string | null;
}

export interface Replay extends Loopback {
  summary(): ReplaySummary;
}

export async function startReplay(options: ReplayOptions): Promise<Replay> {
  const replayer = new Replayer(options);
  const server = await listenOnLoopback(
    (call) => replayer.answer(call),
    () => replayer.close(),
  );
  return { ...server, summary: () => replayer.summary() };
}

class Replayer {
  readonly #masker: Masker;
  readonly #matcher: Matcher;
  readonly #moved: (text: string) => string;
  readonly #recorder: Recorder | undefined;
  readonly #misses = new Map<string, { miss: Miss; message: string }>();
  #served = 0;
  #liveCalls = 0;

  constructor(private readonly options: ReplayOptions) {
    const { cassette, places, live } = options;
    this.#masker = new Masker(foldersOf(places));
    const recorded = recordedPlaces(cassette);
    this.#moved = placeMapper([recorded], places);
    checkQuoting(cassette, recorded, places);
    this.#matcher = new Matcher(cassette, this.#masker, { recorded, live: places }, options.lacksLogin);
    if (recorded.folder === undefined)
      options.onWarning?.(
        'The cassette does not say where it was recorded, so paths in its answers are not moved here.',
      );
    this.#recorder = live && new Recorder(live, this.#masker);
  }

  async answer(call: ProviderRequest): Promise<void> {
    const { incoming, reply, path } = call;
    const collector = new Collector();
    await finished(incoming.on('data', collector.add));
    const [method, headers] = [incoming.method ?? 'GET', headerPairs(incoming.headers)];
    let request: Exchange['request'];
    try {
      request = { method, path, headers, ...collector.stored(incoming.headers['content-encoding']) };
    } catch (error) {
      this.#miss(call, { method, path: path.replace(/\?.*/s, '') }, `A request cannot be read: ${messageOf(error)}.`);
      return;
    }
    this.#masker.learn(path, headers);
    const found = this.#matcher.match(request);
    if (this.#recorder && this.#goesLive(found)) {
      this.#liveCalls++;
      await this.#recorder.forward(call, collector.bytes);
    } else if (!('idx' in found)) {
      this.#miss(call, found, describeMiss(found), request);
    } else if (kindOf(found.response) === 'omitted') {
      this.#miss(
        call,
        { method, path: found.request.path, nearest: found.idx },
        `The answer of exchange ${found.idx} was not recorded.`,
      );
    } else {
      const response = this.#prepare(found);
      this.#recorder?.keep({
        request,
        response,
        timing: { started: new Date().toISOString(), first_byte_ms: 0, total_ms: 0 },
      });
      reply.writeHead(response.status, response.headers?.flat());
      if (response.cut_off !== 'provider') reply.end(bytesOf(response));
      else reply.write(bytesOf(response), () => hangUp(reply));
    }
  }

  close(): void {
    this.#recorder?.close();
  }

  summary(): ReplaySummary {
    const unused = (this.options.live?.until ?? this.options.cassette.length) - this.#matcher.served.size;
    return {
      served: this.#served,
      unused,
      live: this.#liveCalls,
      misses: [...this.#misses.values()].map(({ miss }) => miss),
      fault: this.#recorder?.fault ?? null,
    };
  }

  /** A run that strays before it gets as far as was asked is a miss, not a reason to spend money. */
  #goesLive(found: Exchange | Miss): boolean {
    const until = this.options.live?.until ?? Infinity;
    const { served } = this.#matcher;
    const hasArrived = until === 0 || served.has(until - 1);
    return 'idx' in found ? found.idx >= until || (hasArrived && served.has(found.idx)) : hasArrived;
  }

  #prepare({ idx, response }: Exchange): Exchange['response'] {
    this.#served++;
    this.#matcher.served.add(idx);
    if (holdsMask(response))
      this.options.onWarning?.(
        `The answer of exchange ${idx} holds a masked secret. The agent gets the mask in its place.`,
      );
    const headers = allowedHeaders('response', response.headers);
    if (headers.length === 0) headers.push(['content-type', likelyType(response)]);
    // Thinking is signed, so a provider would refuse it once changed. No tool reads it.
    return editPayload({ ...response, headers }, (text, field) => (field === 'thinking' ? text : this.#moved(text)));
  }

  /** A refused agent tries again, often with parts of its request left out. The first reason is the one that helps. */
  #miss({ reply }: ProviderRequest, miss: Miss, message: string, request?: Exchange['request']): void {
    const key = requestHashOf([miss.method, miss.path, request && toldIn(request)]);
    const first = this.#misses.get(key) ?? { miss, message };
    if (!this.#misses.has(key)) this.options.onWarning?.(message);
    this.#misses.set(key, first);
    refuse(reply, 400, first.message);
  }
}

function likelyType(response: Exchange['response']): string {
  if (kindOf(response) === 'json') return 'application/json';
  return typeof response.body === 'string' && isEventStream(response.body) ? 'text/event-stream' : 'text/plain';
}

/** In a recorded `rm -r /old/build`, a new folder with a space in it would become two words. */
function checkQuoting(cassette: Cassette, recorded: RecordedPaths, now: RecordedPaths): void {
  for (const name of ['folder', 'repository', 'home', 'temp'] as const) {
    const [before, after] = [recorded[name], now[name]];
    const special = after?.match(/[^\p{L}\p{M}\p{N}_/.,:@+=~%-]/gu)?.find((character) => !before?.includes(character));
    if (!before || !after || !special) continue;
    const moved = placeMapper([recorded], now);
    for (const { idx, response } of cassette) {
      const commands = callsIn(answerOf(response)).flatMap((call) => commandOf(call) ?? []);
      if (commands.some((command) => moved(command) !== command && moved(command).includes(after)))
        throw new Error(
          `A command in exchange ${idx} names ${before}, and the "${special}" in ${after} would change its meaning. Replay in a folder with a plainer name.`,
        );
    }
  }
}
