const RESULTS = [
  { name: 'BUSY', code: 5, text: 'database is locked' },
  { name: 'LOCKED', code: 6, text: 'database table is locked' },
  { name: 'CORRUPT', code: 11, text: 'database disk image is malformed' },
  { name: 'FULL', code: 13, text: 'database or disk is full' },
  { name: 'NOTADB', code: 26, text: 'file is not a database' },
] as const;

/** SQLite's primary result code, if the error is SQLite's and Belay acts on that code. */
export function sqliteCodeOf(error: unknown): (typeof RESULTS)[number]['name'] | undefined {
  const { code, errcode, message } = (error ?? {}) as { code?: unknown; errcode?: number; message?: string };
  if (code !== 'ERR_SQLITE_ERROR') return undefined;
  // The module for Node 20 leaves the number out of some errors, which then carry only SQLite's fixed text for it.
  return RESULTS.find((result) => (errcode === undefined ? result.text === message : result.code === (errcode & 0xff)))
    ?.name;
}
