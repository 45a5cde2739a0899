import type { Stats } from 'node:fs';
import type { CallContext } from '../../core/call-context';
import type { HistoryChange } from '../git/history';
import type { Repositories, Repository } from '../git/repository';
import type { Moves } from '../journal/moves';
import type { Owner } from '../journal/ownership';
import type { Uncommitted } from '../journal/scan';

/** What an assessment may ask. */
export interface AssessmentDeps {
  context: CallContext;
  repositories: Repositories;
  moves: () => Moves;
  ownerOf: (file: Uncommitted) => Owner;
  ownerOfHistory: (repository: Repository) => Owner;
  ownFilesIn: (change: HistoryChange, repository: Repository) => Promise<string[] | undefined>;
  mayBeOthersWork: (path: string, stats: Stats) => boolean;
  /** Whether the latest change to the file was this session's. */
  wroteLast: (path: string) => boolean;
  /** How many bytes a snapshot may take. */
  room: () => number;
}
