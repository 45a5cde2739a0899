import type { Archive } from '../../../effect';
import { deletePaths } from '../../files/deleting';
import { checkGuarded } from '../../files/guarded';
import { locate } from '../../files/locate';
import { checkTreeTaken, readFile, readTrees, readVersion } from '../../files/reading';
import { edit, overwrite, pack, transfer } from '../../files/writing';
import { GNU, Options } from '../../options';
import type { AnalysisScope, Program, Programs } from '../../scope';
import { isKnown, keepTaintOnly } from '../../values';

const TAR = `-c|--create -x|--get|--extract -f|--file= -C|--directory= --strip-components= --exclude= -X= -T|--files-from= -I=
  -k|--keep-old-files --skip-old-files -O|--to-stdout --to-command= --xform|--transform= --one-top-level?`;
const COMPRESSOR = `-d|--decompress -k|--keep -c|--stdout -l|--list -t|--test -r|--recursive -f|--force -S|--suffix=
  -T= -h|--help`;

function unpack(scope: AnalysisScope, typedFolder: string, archive?: Archive, keeps = false): void {
  const { path: into, where } = locate(scope, typedFolder, true);
  if (where !== 'local' || !isKnown(into)) return;
  checkGuarded(scope, into);
  const path = archive && locate(scope, archive.path, true).path;
  const { disk } = scope.run;
  // One that the same action downloads or builds is not yet what will be unpacked.
  const isReadable = path !== undefined && !scope.site && disk.existed(path) && !disk.planned(path);
  scope.effect({
    kind: 'unpack',
    into,
    ...(archive && isReadable && { archive: { ...archive, path } }),
    ...(keeps && { keeps }),
  });
}

/** In `tar xfC FILE FOLDER`, the values follow in the order of their letters. */
function withDashes([first = '', ...rest]: readonly string[]): string[] {
  if (first.startsWith('-')) return [first, ...rest];
  const options = first
    .split('')
    .flatMap((letter) => [`-${letter}`, ...rest.splice(0, /[fCXTI]/.test(letter) ? 1 : 0)]);
  return [...options, ...rest];
}

/** Options that change how an archive is written, and not what it holds. */
const TAR_KEEPS_ALL =
  /^(?:-[zjJavpPSI]|--(?:create|file|directory|gzip|bzip2|xz|zstd|auto-compress|verbose|preserve-permissions|remove-files))$/;
const ZIP_KEEPS_ALL = /^(?:-[\dqvyXTm]|--(?:recurse-paths|quiet|symlinks|move))$/;

function createTar(outer: AnalysisScope, options: Options): void {
  const folders = options.values('--directory');
  const scope = outer.in(folders.at(-1));
  // What a list in a file leaves out is not known, and is usually the secrets.
  const excluded = options.has('-X', '--exclude-from', '--exclude-vcs-ignores') ? ['*'] : options.values('--exclude');
  const content = keepTaintOnly(readTrees(scope, options.operands, excluded));
  const file = options.value('--file') ?? '-';
  if (file === '-') outer.print(content);
  else overwrite(outer, file, content);
  const isWhole = file !== '-' && folders.length < 2 && options.given.every(({ name }) => TAR_KEEPS_ALL.test(name));
  // It removes only what it has stored.
  const removes = options.has('--remove-files');
  if (isWhole) pack(removes ? scope.with({ decidesOutcome: true }) : scope, options.operands, outer.resolve(file));
  if (removes) deletePaths(scope, options.operands, true);
}

const zip: Program = (scope, args) => {
  const options = new Options(args, '-r|--recurse-paths -P= -x=');
  const [typed = '-', ...paths] = options.operands;
  const excluded = options.has('-x') ? args.slice(args.indexOf('-x')) : [];
  const content = keepTaintOnly(
    readTrees(
      scope,
      paths.filter((path) => !excluded.includes(path)),
      options.has('--recurse-paths') ? excluded : ['*'],
    ),
  );
  if (typed === '-') return scope.print(content);
  const file = /\.[^/]*$/.test(typed) ? typed : `${typed}.zip`;
  edit(scope, file, content);
  const isTaken = (path: string): boolean =>
    options.has('--recurse-paths') || !scope.run.disk.isFolder(scope.resolve(path));
  if (options.given.every(({ name }) => ZIP_KEEPS_ALL.test(name))) pack(scope, paths.filter(isTaken), file);
};

const tar: Program = (scope, args) => {
  const options = new Options(withDashes(args), TAR, GNU);
  if (options.has('--create')) return createTar(scope, options);
  if (!options.has('--extract')) return;
  const path = options.value('--file') ?? '-';
  if (options.has('--to-stdout')) {
    const members = options.operands.map((member) => readVersion(scope, member));
    return scope.print(keepTaintOnly(members.join('') || readFile(scope, path, false)));
  }
  if (options.has('--to-command')) return;
  const strip = Number(options.value('--strip-components') ?? 0);
  const isPlain =
    path !== '-' && strip >= 0 && !options.has('--transform', '--one-top-level', '--files-from', '--exclude', '-X');
  const archive = { path, format: 'tar', members: options.operands, strip } as const;
  unpack(
    scope,
    options.value('--directory') ?? '.',
    isPlain ? archive : undefined,
    options.has('--keep-old-files', '--skip-old-files'),
  );
};

const unzip: Program = (scope, args) => {
  const options = new Options(args, '-d= -P=');
  const [path, ...members] = options.operands;
  // Without -o it asks before it replaces a file, and takes no answer for no.
  const replaces = (options.has('-o') || scope.input !== undefined) && !options.has('-n');
  if (path === undefined || options.has('-l', '-t', '-p', '-c', '-v', '-z', '-Z')) return;
  const archive = { path, format: 'zip', members, strip: 0 } as const;
  unpack(scope, options.value('-d') ?? '.', options.has('-j', '-x') ? undefined : archive, !replaces);
};

/** A compressor replaces each file with its packed form, so the work has only moved. */
function compressor(suffix: string): Program {
  return (scope, args, name) => {
    const options = new Options(args, COMPRESSOR, GNU);
    if (options.has('--keep', '--stdout', '--list', '--test', '--recursive', '--suffix', '--help')) return;
    const unpacks = name.includes('un') || options.has('--decompress');
    for (const file of options.operands.filter((each) => isKnown(each) && each !== '-')) {
      if (unpacks !== file.endsWith(suffix)) continue;
      const to = unpacks ? file.slice(0, -suffix.length) : file + suffix;
      transfer(scope, [file], to, { kind: 'move', into: false, keeps: !options.has('--force') });
    }
  };
}

export const ARCHIVES: Programs = {
  'gzip gunzip': compressor('.gz'),
  'bzip2 bunzip2': compressor('.bz2'),
  'xz unxz': compressor('.xz'),
  'tar bsdtar': tar,
  zip,
  unzip,
  '7z 7za 7zz unrar'(scope, [verb, ...args]) {
    const folder = args.find((arg) => /^-o[^+-]/.test(arg))?.slice(2) ?? args.find((arg) => arg.endsWith('/'));
    if (verb === 'x' || verb === 'e') unpack(scope, folder ?? '.');
    const [file = '', ...paths] = args.filter((arg) => !/^-(?:[mt]\w|y$)/.test(arg));
    if (verb === 'a' || verb === 'u') for (const path of paths) checkTreeTaken(scope, path);
    if (verb === 'a' && file.includes('.') && !paths.some((arg) => arg.startsWith('-'))) pack(scope, paths, file);
  },
};
