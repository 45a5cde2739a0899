import { isRecord } from '../../core/record';
import { overlap, wordsOf } from '../compare/similarity';
import type { Exchange } from '../file/format';
import type { Edit } from '../file/json';
import type { Masker } from '../masker';
import type { RecordedPaths } from '../places';
import type { Cassette } from '../file/reader';
import { remembering } from '../remembering';
import { answerOf, callsIn } from '../turn';
import { withoutPlaces, withoutVolatile } from '../volatile';
import {
  canonicalRequest,
  conversationOnly,
  firstDifference,
  requestHashOf,
  loosened,
  type Canonical,
  type Difference,
} from './canonical';

export interface Miss {
  method: string;
  path: string;
  /** Absent if the cassette is empty. */
  nearest?: number;
  /** Absent if the request equals the nearest one, whose answer is used up. */
  difference?: Difference;
}

interface Fingerprint {
  /** Differs with dates, versions and the like. */
  exact: string;
  loose: string;
  route: string;
  /** A number for each field and each message, sorted. */
  pieces: Int32Array;
  /** The words of the latest message, sorted. */
  latest: Int32Array;
}

/** Finds the recorded exchange for a live request. It keeps hashes only, and reads bodies when it needs them. */
export class Matcher {
  readonly served = new Set<number>();
  readonly #prints: Fingerprint[] = [];
  readonly #loosen = remembering(withoutVolatile);
  readonly #recordedText: Edit;
  readonly #liveText: Edit;

  constructor(
    private readonly cassette: Cassette,
    private readonly masker: Masker,
    places: { recorded: RecordedPaths; live: RecordedPaths },
    private readonly lacksLogin = false,
  ) {
    // A live request may quote the old folder, and a recorded one may name the new folder by chance.
    this.#recordedText = remembering(withoutPlaces(places.recorded, places.live));
    this.#liveText = withoutPlaces(places.live, places.recorded);
    for (const { request } of cassette)
      this.#prints.push(this.#fingerprint(this.#canonical(request, this.#recordedText)));
  }

  /** Identical requests get their answers in order. The last may be given again, unless it would run tools again. */
  match(request: Exchange['request']): Exchange | Miss {
    const live = this.#canonical(request, this.#liveText);
    const print = this.#fingerprint(live);
    const matches = this.#prints.flatMap(({ loose }, idx) => (loose === print.loose ? [idx] : []));
    const unused = matches.filter((idx) => !this.served.has(idx));
    const isExact = (idx: number): boolean => this.#prints[idx]?.exact === print.exact;
    const idx = unused.find(isExact) ?? unused[0] ?? matches.findLast(isExact) ?? matches.at(-1);
    const { method, path } = live;
    if (idx !== undefined) {
      const exchange = this.cassette.exchange(idx);
      return unused.length > 0 || callsIn(answerOf(exchange.response)).length === 0
        ? exchange
        : { method, path, nearest: idx };
    }
    const nearest = this.#nearest(print);
    if (nearest === undefined) return { method, path };
    const recorded = this.#canonical(this.cassette.exchange(nearest).request, this.#recordedText);
    return {
      method,
      path,
      nearest,
      difference: firstDifference(loosened(recorded, this.#loosen), loosened(live, this.#loosen)),
    };
  }

  #nearest(live: Fingerprint): number | undefined {
    let best: { idx: number; score: number } | undefined;
    for (const [idx, { route, pieces, latest }] of this.#prints.entries()) {
      const alike = overlap(pieces, live.pieces) + overlap(latest, live.latest) / (pieces.length + 1);
      const score = (route === live.route ? 2 : 0) + alike + (this.served.has(idx) ? 0 : 1e-6);
      if (!best || score > best.score) best = { idx, score };
    }
    return best?.idx;
  }

  /** Other writers mask nothing, so recorded requests are masked as live ones are. */
  #canonical(request: Exchange['request'], edit: Edit): Canonical {
    const canonical = canonicalRequest(this.masker.request(request), edit);
    return this.lacksLogin ? conversationOnly(canonical) : canonical;
  }

  #fingerprint(request: Canonical): Fingerprint {
    const loose = loosened(request, this.#loosen);
    const fields = Object.entries(isRecord(loose.body) ? loose.body : { input: loose.body });
    const pieces = fields.flatMap(([name, value]) =>
      [value].flat().map((item, index) => requestHashOf([name, index, item])),
    );
    const conversation = fields.find(([name]) => /^(?:messages|input|contents)$/.test(name))?.[1] ?? loose.body;
    return {
      exact: requestHashOf(request),
      loose: requestHashOf(loose),
      route: `${request.method} ${request.path}`,
      pieces: Int32Array.from(pieces, (hash) => Buffer.from(hash, 'base64').readInt32LE()).sort(),
      latest: wordsOf(JSON.stringify([[conversation].flat().at(-1)]).slice(0, 2000)).sort(),
    };
  }
}

export function describeMiss({ method, path, nearest, difference }: Miss): string {
  const opening = `No recorded answer for ${method} ${path}.`;
  if (nearest === undefined) return `${opening} The cassette is empty.`;
  if (!difference) return `${opening} It repeats exchange ${nearest}, whose tool calls were already served.`;
  return `${opening} The nearest is exchange ${nearest}, which first differs at ${difference.field}: recorded ${difference.recorded}, now ${difference.live}`;
}
