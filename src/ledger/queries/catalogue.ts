import type { Ledger, LoggedVerdict } from '../ledger';
import { summarise } from './overview';
import { trustHistory } from './trust';
import { exportVerdicts, listFacets, listVerdicts } from './verdicts';

/** All that the query worker can be asked. None of it writes. */
export const QUERIES = {
  summarise,
  listVerdicts,
  listFacets,
  exportVerdicts,
  trustHistory,
  verdict: (ledger: Ledger, id: string): LoggedVerdict | undefined => ledger.verdict(id),
};

type Queries = typeof QUERIES;

/** The queries as the worker offers them. Each gives nothing if there is no ledger yet, and throws if it cannot be read. */
export type QueryMethods = {
  [Name in keyof Queries]: (input: Parameters<Queries[Name]>[1]) => ReturnType<Queries[Name]> | undefined;
};
