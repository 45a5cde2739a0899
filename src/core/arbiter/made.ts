/** Something that a call of an agent's brings into being. */
export interface Made {
  kind: 'file' | 'folder' | 'copy' | 'archive' | 'database' | 'volume' | 'branch';
  /** A path, or a name that also says which server or remote holds it. */
  name: string;
  /** The path that a copy or an archive was made from. */
  from?: string;
  /** The call removes it, so whatever has that name later is not the session's. */
  isGone?: true;
}

const MAX_OF_A_KIND = 40;

const isSame = (one: Made, other: Made): boolean =>
  one.kind === other.kind && one.name === other.name && one.from === other.from;

/** With the newer word on each thing, and only the latest of each kind. */
export function withMade(earlier: readonly Made[], later: readonly Made[]): Made[] {
  const all = [...earlier.filter((old) => !later.some((fresh) => isSame(old, fresh))), ...later];
  const kinds = new Set(all.map(({ kind }) => kind));
  return [...kinds].flatMap((kind) => all.filter((each) => each.kind === kind).slice(-MAX_OF_A_KIND));
}

/** Only its success shows that nothing had the name before. The disk is asked about the other kinds. */
export function needsSuccess({ kind, isGone }: Made): boolean {
  return !isGone && (kind === 'database' || kind === 'archive' || kind === 'branch');
}
