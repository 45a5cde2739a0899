import { editStrings } from '../../cassette/file/json';
import { existsLocally, placeMapper, recordedPlaces } from '../../cassette/places';
import { answerOf, callsIn } from '../../cassette/turn';
import { describeAction, type Action } from '../../core/action';
import { maskSecrets } from '../../core/mask';
import { isWithin } from '../../core/places';
import { HOUR } from '../../core/time';
import { actionOfProviderCall } from '../../agents/translate';
import { ResilientLedger } from '../../ledger/resilient-ledger';
import { firstSeqSince } from '../../ledger/queries/verdicts';
import type { CallVerdicts } from '../../panel/replays/endpoints';
import { openCassette } from './views';

/** A call may wait behind a slow one from the same answer. */
const LATEST_VERDICT_MS = HOUR;
const AFTER_LAST_EXCHANGE_MS = 60_000;
const MAX_CANDIDATES = 2000;

type Candidate = NonNullable<CallVerdicts['then']> & {
  callId: string | null;
  action: string;
  workspace: string;
  cwd: string;
  agent: string;
};

export interface StepCalls {
  /** Where the actions are to be judged: the recorded folder, or if that is gone the one offered. */
  folder: string;
  calls: { action: Action; then: CallVerdicts['then'] }[];
}

/** The tool calls of one answer, each with the verdict that the ledger holds for it. */
export function callsOf(query: { file: string; idx: number; belayHome: string; openFolder: string }): StepCalls {
  const cassette = openCassette(query.file);
  const { response, timing } = cassette.exchange(query.idx);
  const calls = callsIn(answerOf(response));
  const agent = cassette.head.recorded?.agent;
  if (calls.length === 0) return { folder: query.openFolder, calls: [] };
  const recorded = recordedPlaces(cassette).folder;
  const folder = recorded && existsLocally(recorded) ? recorded : query.openFolder;
  const moved = placeMapper([{ folder: recorded }], { folder });

  const last = cassette.exchange(cassette.length - 1).timing;
  const from = Date.parse(timing?.started ?? '');
  const end = Date.parse(last?.started ?? '') + (last?.total_ms ?? 0) + AFTER_LAST_EXCHANGE_MS;
  const until = Math.min(from + (timing?.total_ms ?? 0) + LATEST_VERDICT_MS, end);
  const isHere = ({ workspace, cwd }: Candidate): boolean =>
    !recorded || isWithin(recorded, workspace) || isWithin(cwd, recorded);
  const candidates = (from <= until ? verdictsBetween(query.belayHome, from, until) : []).filter(
    (verdict) => (!agent || verdict.agent === agent) && isHere(verdict),
  );

  return {
    folder,
    calls: calls.map(({ id, name, input }) => {
      // Gemini's calls have no id until the agent makes one up, so there the action's text must do.
      const text = maskSecrets(describeAction(actionOfProviderCall(name, input)));
      const found = candidates.find(({ callId }) => callId === id) ?? candidates.find(({ action }) => action === text);
      if (found) candidates.splice(candidates.indexOf(found), 1);
      const then = found && { id: found.id, decision: found.decision, answer: found.answer };
      return { action: actionOfProviderCall(name, editStrings(input, moved)), then };
    }),
  };
}

function verdictsBetween(belayHome: string, from: number, until: number): Candidate[] {
  const sql = `SELECT id, decision, answer, agent, workspace, body ->> '$.verdict.callId' AS callId,
      body ->> '$.verdict.action' AS action, body ->> '$.verdict.cwd' AS cwd
    FROM verdicts JOIN events USING (seq)
    WHERE seq >= ? AND seq <= (SELECT max(last_seq) FROM hours WHERE hour <= ?) AND verdicts.at BETWEEN ? AND ?
    ORDER BY seq LIMIT ?`;
  const ledger = new ResilientLedger(belayHome);
  try {
    const found = ledger.read((open) =>
      open.database.all<Candidate>(
        sql,
        firstSeqSince(open, from),
        Math.floor(until / HOUR),
        from,
        until,
        MAX_CANDIDATES,
      ),
    );
    if (ledger.fault !== undefined) throw new Error(ledger.fault);
    return found ?? [];
  } finally {
    ledger.close();
  }
}
