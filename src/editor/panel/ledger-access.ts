import * as z from 'zod';
import { CATEGORIES } from '../../core/category';
import type { LoggedVerdict } from '../../ledger/ledger';
import { ledgerReader, type LedgerReader } from '../../ledger/queries/reader';
import type { VerdictQuery } from '../../ledger/queries/verdicts';
import { LENGTH_OF, MAX_SEARCH, PERIODS, RESULTS, type Filter, type Period } from '../../panel/endpoints';
import type { Context } from '../context';

export const NAME = z.string().max(200);
export const PATH = z.string().max(32_768);
export const SESSION_ID = z.string().max(4096);
/** Absent for every workspace. */
export const WORKSPACE = PATH.optional();
export const PERIOD = z.enum(PERIODS).optional();
export const BY_ID = z.strictObject({ id: NAME });
export const FILTER: z.ZodType<Filter> = z.strictObject({
  text: z.string().max(MAX_SEARCH).optional(),
  agent: NAME.optional(),
  session: SESSION_ID.optional(),
  workspace: WORKSPACE,
  result: z.enum(RESULTS).optional(),
  category: z.enum(CATEGORIES).optional(),
  rule: NAME.optional(),
  period: PERIOD,
});

let reader: LedgerReader | undefined;

export function readerOf({ extension, governor }: Context): LedgerReader {
  if (!reader) {
    reader = ledgerReader(extension.asAbsolutePath('dist/query-worker.js'), governor.home.folder);
    extension.subscriptions.push(reader);
  }
  return reader;
}

export function startOf(period: Period | undefined): number | undefined {
  return period && Date.now() - LENGTH_OF[period];
}

export function selectionOf({ period, ...rest }: Filter): VerdictQuery {
  return { ...rest, since: startOf(period) };
}

export async function loggedVerdict(context: Context, id: string): Promise<LoggedVerdict> {
  const verdict = await readerOf(context).call('verdict', id);
  if (!verdict) throw new Error('That verdict is not in the ledger.');
  return verdict;
}
