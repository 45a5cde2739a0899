import { isUtf8 } from 'node:buffer';

// A file's name need not be UTF-8. Each high byte of such a name becomes a private-use character, which JSON and
// SQLite keep whole, and becomes that byte again on its way to the disk.
const FIRST_ESCAPE = 0xf700;
const ESCAPED = /([\uf780-\uf7ff])/;

/** A Mac's disk keeps an accent as it was written and takes either form, while git there reports the composed one. */
export function composed(name: string): string {
  return process.platform === 'darwin' ? name.normalize('NFC') : name;
}

export function nameFromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return composed(bytes.toString());
  const parts = bytes.toString('latin1').split('/');
  const escape = (part: string): string =>
    part.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(FIRST_ESCAPE + byte.charCodeAt(0)));
  return parts
    .map((part) => (isUtf8(Buffer.from(part, 'latin1')) ? Buffer.from(part, 'latin1').toString() : escape(part)))
    .join('/');
}

/** What `fs` must be given to reach the path. */
export function onDisk(path: string): string | Buffer {
  if (!ESCAPED.test(path)) return path;
  return Buffer.concat(
    path.split(ESCAPED).map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - FIRST_ESCAPE) : Buffer.from(part))),
  );
}

/** The records of output that NUL separates. */
export function splitAtNul(output: Buffer): string[] {
  if (isUtf8(output)) return composed(output.toString()).split('\0').filter(Boolean);
  const records = output.toString('latin1').split('\0').filter(Boolean);
  return records.map((record) => nameFromBytes(Buffer.from(record, 'latin1')));
}
