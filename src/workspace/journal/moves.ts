import { ancestry, relocated } from '../../core/analysis/paths';
import { isWithin } from '../../core/places';
import type { Database } from '../../storage/database';

const MAX_REMEMBERED = 2000;

interface Move {
  source: string;
  destination: string;
  moved: number;
}

/** An earlier name of a file, and when it left it. */
export interface Origin {
  path: string;
  moved: number;
}

/** The moves that agents have made, by which a file is traced to where it came from. */
export class Moves {
  readonly destinations: ReadonlySet<string>;
  readonly #newestFirst: readonly Move[];

  constructor(database: Database | undefined) {
    this.#newestFirst = database?.all<Move>('SELECT * FROM moves ORDER BY rowid DESC') ?? [];
    this.destinations = new Set(this.#newestFirst.map((move) => move.destination));
  }

  static record(database: Database, { source, destination, moved }: Move): void {
    database.run('INSERT INTO moves VALUES (?, ?, ?)', source, destination, moved);
    database.run('DELETE FROM moves WHERE rowid <= last_insert_rowid() - ?', MAX_REMEMBERED);
  }

  /** The latest name first. */
  originsOf(path: string): Origin[] {
    if (this.destinations.size === 0 || ![...ancestry(path)].some((at) => this.destinations.has(at))) return [];
    const origins: Origin[] = [];
    let current = path;
    for (const { source, destination, moved } of this.#newestFirst) {
      if (isWithin(current, destination)) {
        current = relocated(current, destination, source);
        origins.push({ path: current, moved });
      } else if (isWithin(current, source)) {
        // What had this name before was moved away, so older moves are not about this file.
        break;
      }
    }
    return origins;
  }

  /** Where whatever was at `path` may have gone since. */
  destinationsOf(path: string, since: number): string[] {
    const places = [path];
    for (const { source, destination, moved } of this.#newestFirst.toReversed()) {
      const current = places.at(-1) ?? path;
      if (moved >= since && isWithin(current, source)) places.push(relocated(current, source, destination));
    }
    return places.slice(1);
  }
}
