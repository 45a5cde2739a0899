import type { CallContext } from '../../core/call-context';
import type { Repositories } from '../git/repositories';
import type { Ownership } from '../journal/ownership';

/** What an assessment may ask. */
export interface AssessmentDeps {
  context: CallContext;
  repositories: Repositories;
  ownership: Pick<
    Ownership,
    'ownerOf' | 'versionOf' | 'isOfThisTurn' | 'wroteLast' | 'ownCopiesOf' | 'strays' | 'ownerOfHistory' | 'ownFilesIn'
  >;
  /** How many bytes a snapshot may take. */
  room: (occasion: { gated: boolean }) => number;
}

/** For when there is no journal to ask: everything is the person's. */
export const NO_JOURNAL: AssessmentDeps['ownership'] = {
  ownerOf: () => 'person',
  versionOf: () => undefined,
  isOfThisTurn: () => false,
  wroteLast: () => false,
  ownCopiesOf: () => [],
  strays: () => ({ files: [], holders: new Set() }),
  ownerOfHistory: () => 'person',
  ownFilesIn: () => Promise.resolve(undefined),
};
