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

export type Queries = typeof QUERIES;

export interface QueryRequest {
  id: number;
  name: keyof Queries;
  input: unknown;
}

export interface QueryReply {
  id: number;
  result?: unknown;
  fault?: string;
}
