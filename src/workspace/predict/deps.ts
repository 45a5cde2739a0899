import type { CallContext } from '../../core/call-context';
import type { Repositories } from '../git/repositories';
import type { Ownership } from '../detect/ownership';

/** What an assessment may ask. */
export interface AssessmentDeps {
  context: CallContext;
  repositories: Repositories;
  ownership: Pick<
    Ownership,
    | 'ownerOf'
    | 'isDoubtful'
    | 'versionOf'
    | 'isOfThisTurn'
    | 'wroteLast'
    | 'ownCopiesOf'
    | 'movedWork'
    | 'ownerOfHistory'
    | 'ownFilesIn'
  >;
}

/** For when there is no journal to ask: everything is the person's. */
export const NO_JOURNAL: AssessmentDeps['ownership'] = {
  ownerOf: () => 'person',
  isDoubtful: () => false,
  versionOf: () => undefined,
  isOfThisTurn: () => false,
  wroteLast: () => false,
  ownCopiesOf: () => [],
  movedWork: () => ({ files: [], holders: new Set() }),
  ownerOfHistory: () => 'person',
  ownFilesIn: () => Promise.resolve(undefined),
};
