// One long session for the panel's benchmark, written through the ledger's and the journal's own classes.
const TURNS = 100;
const CALLS_IN_TURN = 50;
const FILES = 400;

export const LONG_SESSION_MODULES = ['workspace/store', 'workspace/log/version'];

/** 5,000 calls. Three in five change a line in a file of 300. `verdictOf(n)` gives the nth call's verdict. */
export function addLongSession(code, belayHome, ref, verdictOf) {
  const [ledger, file] = [new code.Ledger(belayHome), new code.StoreFile(belayHome)];
  const { log, objects } = file.open();
  const { sessions, operations, changes } = log;
  const [session, { workspace }] = [code.sessionKey(ref), ref];
  const versionOf = (path, edit) => {
    const lines = Array.from({ length: 300 }, (_, line) => `// ${path} line ${line}${line < edit ? ', edited' : ''}\n`);
    const copy = objects.put(Buffer.from(lines.join('')));
    objects.keep(copy);
    return { kind: 'file', mode: 0o644, authors: [session], object: copy.object, bytes: copy.bytes, blob: copy.blob };
  };
  const edits = new Map();
  const entries = [];
  let at = Date.now() - TURNS * (CALLS_IN_TURN + 1) * 1000;
  log.transaction(() => {
    for (let count = 0; count < TURNS; count++) {
      const turn = sessions.beginTurn(session, workspace, `Carry out step ${count} of the plan`, (at += 1000));
      for (let n = count * CALLS_IN_TURN; n < (count + 1) * CALLS_IN_TURN; n++) {
        const verdictId = code.newVerdictId((at += 1000));
        entries.push({ kind: 'verdict', at, verdictId, verdict: { ...verdictOf(n), ...ref } });
        if (n % 5 > 2) continue;
        const { number } = operations.add({
          workspace,
          kind: 'call',
          session,
          turn,
          verdictId,
          started: at,
          state: 'closed',
        });
        const path = `${workspace}/src/module-${n % FILES}.ts`;
        const edit = edits.get(path) ?? 0;
        edits.set(path, edit + 1);
        const found = { workspace, scan: n, turn, links: [{ operation: number, kind: 'named' }] };
        changes.addFile({ path, before: versionOf(path, edit), after: versionOf(path, edit + 1) }, found);
      }
    }
  });
  ledger.append(entries);
  ledger.close();
  file.close();
}
