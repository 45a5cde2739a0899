import type { Archive } from '../../../effect';
import { checkGuarded } from '../../files/guarded';
import { locate } from '../../files/locate';
import { transfer } from '../../files/writing';
import { GNU, Options } from '../../options';
import type { AnalysisScope, Program, Programs } from '../../scope';
import { isKnown } from '../../values';

const TAR = `-x|--get|--extract -f|--file= -C|--directory= --strip-components= --exclude= -X= -T|--files-from= -I=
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

const tar: Program = (scope, args) => {
  const options = new Options(withDashes(args), TAR, GNU);
  if (!options.has('--extract')) return;
  if (options.has('--to-stdout', '--to-command')) return;
  const path = options.value('--file') ?? '-';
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
  unzip,
  '7z 7za 7zz unrar'(scope, [verb, ...args]) {
    const folder = args.find((arg) => /^-o[^+-]/.test(arg))?.slice(2) ?? args.find((arg) => arg.endsWith('/'));
    if (verb === 'x' || verb === 'e') unpack(scope, folder ?? '.');
  },
};
