import { deletePath, deletePaths, placeElsewhere } from '../../files/deleting';
import { expandGlob } from '../../files/globbing';
import { checkGuarded } from '../../files/guarded';
import { locate } from '../../files/locate';
import { readFile, readFiles } from '../../files/reading';
import { edit, makeFolder, overwrite, transfer, wipeDisk } from '../../files/writing';
import { isDiskDevice, placeOf } from '../../files/zones';
import { GNU, Options } from '../../options';
import { childOf, nameOf, parentOf, resolvePath } from '../../paths';
import type { Program, Programs } from '../../scope';
import { inherited } from '../../shell/state';
import { applyPatch } from '../../tools/patch';
import { isKnown } from '../../values';

const PLACING = '-t|--target-directory= -T|--no-target-directory -n|--no-clobber -b|--backup? -S|--suffix=';

const copyOrMove: Program = (scope, args, name) => {
  const options = new Options(
    args,
    `${PLACING} ${name === 'install' ? '-m|--mode= -o|--owner= -g|--group=' : ''}`,
    GNU,
  );
  const sources = [...options.operands];
  if (name === 'install' && options.has('-d')) return sources.forEach((folder) => makeFolder(scope, folder));
  const folder = options.value('--target-directory');
  const destination = folder ?? sources.pop();
  if (destination === undefined) return;
  transfer(scope, sources, destination, {
    kind: name === 'mv' ? 'move' : 'copy',
    into: folder === undefined ? (options.has('--no-target-directory') ? false : undefined) : true,
    keeps: options.has('--no-clobber', '--backup') || options.value('--update') === 'none',
  });
};

const link: Program = (scope, args) => {
  const options = new Options(args, '-s|--symbolic -f|--force -n|--no-dereference -T -t=', GNU);
  const [source, typed = '.'] = options.operands;
  if (source === undefined) return;
  if (scope.site) return placeElsewhere(scope, scope.resolve(typed), 'moved');
  const { disk } = scope.run;
  let { path } = locate(scope, typed, false);
  const isReplaced = options.has('--no-dereference', '-T') && disk.kindOf(path) === 'link';
  if (disk.isFolder(path) && !isReplaced) path = childOf(disk.realPath(path), nameOf(source));
  if (!isKnown(path)) return;
  checkGuarded(scope, path);
  if (options.has('--force') && disk.kindOf(path) === 'file') overwrite(scope, path);
  const to = options.has('--symbolic') ? resolvePath(parentOf(path), source) : scope.resolve(source);
  if (disk.kindOf(path) !== 'folder') disk.plan(path, { kind: 'link', to });
};

const shred: Program = (scope, args) => {
  const options = new Options(args, '-n|--iterations= -s|--size= --random-source=', GNU);
  for (const typed of options.operands) {
    const { path } = locate(scope, typed, true);
    if (isDiskDevice(path)) wipeDisk(scope, path);
    else {
      const target = [{ kind: 'path' as const, name: path }];
      if (placeOf(path, scope.places).zone !== 'temp')
        scope.match('shred', { detail: `shreds ${path}`, destroys: target, within: target });
      deletePath(scope, path, options.has('-r', '-R'));
    }
  }
};

const dd: Program = (scope, args) => {
  const operand = (key: string): string | undefined =>
    args.findLast((arg) => arg.startsWith(`${key}=`))?.slice(key.length + 1);
  const from = operand('if') ?? '-';
  const content = from === '/dev/zero' ? '' : readFile(scope, from);
  const to = operand('of')?.replace(/^~(?=\/)/, scope.places.home);
  if (to === undefined) scope.print(content);
  else if (operand('oflag')?.includes('append')) edit(scope, to, content);
  else overwrite(scope, to, content);
};

const mktemp: Program = (scope, args) => {
  const options = new Options(args, '-d|--directory -p= --tmpdir? --suffix=', GNU);
  const [template] = options.operands;
  const temp = options.value('-p', '--tmpdir') ?? scope.env.get('TMPDIR') ?? inherited(scope, 'TMPDIR');
  const folder = template === undefined || options.has('-t', '-p', '--tmpdir') ? temp : '.';
  const path = resolvePath(scope.resolve(folder), `${template ?? 'tmp.XXXXXX'}${scope.run.nextSerial()}`);
  if (options.has('--directory')) makeFolder(scope, path);
  else if (!scope.site) scope.run.disk.plan(path, { kind: 'file', content: '' });
  scope.print(`${path}\n`);
};

export const FILE_PROGRAMS: Programs = {
  'rm unlink'(scope, args) {
    const options = new Options(args, '-r|-R|--recursive', GNU);
    deletePaths(scope, options.operands, options.has('--recursive'));
  },
  'rimraf del-cli premove'(scope, args) {
    const options = new Options(args, '-d|--dry-run');
    // They expand quoted patterns themselves.
    const paths = options.operands.flatMap((typed) =>
      typed.includes('*') ? expandGlob(scope, typed, { deep: true }) : typed,
    );
    if (!options.has('--dry-run', '--help')) deletePaths(scope, paths, true);
  },
  'cp mv install': copyOrMove,
  ln: link,
  'shred srm wipe': shred,
  'ssh-keygen'(scope, args) {
    const options = new Options(args, '-f= -t= -b= -N= -C=');
    // It asks before it replaces a key, so only an answer on its input lets it.
    if (options.has('-t') && scope.input) for (const file of options.values('-f')) overwrite(scope, file);
  },
  dd,
  mktemp,
  mkdir(scope, args) {
    for (const folder of new Options(args, '-m|--mode=').operands) makeFolder(scope, folder);
  },
  touch(scope, args) {
    for (const file of new Options(args, '-d|--date= -r|--reference= -t=').operands) {
      if (!scope.run.disk.kindOf(scope.resolve(file))) edit(scope, file, '');
    }
  },
  // What is put in the bin, or holds nothing, is not lost. It can still be a setting that must stay in place.
  'trash trash-put rmdir'(scope, args, name) {
    if (scope.site) return;
    for (const file of new Options(args).operands)
      checkGuarded(scope, scope.resolve(file), { recursive: name !== 'rmdir' });
  },
  truncate(scope, args) {
    const options = new Options(args, '-s|--size= -r|--reference=', GNU);
    const grows = /^[+>%]/.test(options.value('--size') ?? '');
    for (const file of options.operands) (grows ? edit : overwrite)(scope, file, '');
  },
  'tee sponge'(scope, args, name) {
    const options = new Options(args, '-a|--append', GNU);
    for (const file of options.operands) (options.has('--append') ? edit : overwrite)(scope, file, scope.input ?? '');
    if (name === 'tee') scope.print(scope.input ?? '');
  },
  'apply_patch applypatch': (scope, [patch]) => applyPatch(scope, patch ?? scope.input ?? ''),
  patch(scope, args): void {
    const options = new Options(args, '-i|--input= -p|--strip= -d|--directory= -o|--output= --dry-run', GNU);
    const [file, patchFile] = options.operands;
    if (options.has('--dry-run', '--output')) return;
    if (options.has('-R', '--reverse') && file === undefined && scope.input !== undefined)
      return scope.runProgram(['git', 'apply', '-R']);
    if (file !== undefined && patchFile !== undefined) edit(scope, file);
    else applyPatch(scope.in(options.value('--directory')), readFiles(scope, options.values('--input'), true));
  },
};
