import { destroyData } from '../../data/statements';
import { deleteSelection, destroyElsewhere, placeElsewhere } from '../../files/deleting';
import { checkRead, readTrees, sendOut } from '../../files/reading';
import { transfer } from '../../files/writing';
import { isScratchElsewhere } from '../../files/zones';
import { matchesGlob } from '../../glob';
import { Options, WRAPPER } from '../../options';
import { childOf, expandHome, nameOf } from '../../paths';
import type { AnalysisScope, Program, Programs } from '../../scope';
import { tokensIn } from '../../values';
import { elsewhere, hostSite } from './report';

const SSH = '-p= -P= -i= -o= -l= -L= -R= -D= -J= -F=';
const REMOTE_PATH = /^(?:[^/:]*@)?([^/:]{2,}):(.*)$/;

const ssh: Program = (scope, args) => {
  const [destination = '', ...rest] = new Options(args, SSH, WRAPPER).operands;
  const command = new Options(rest, SSH, WRAPPER).operands.join(' ');
  sendOut(scope, tokensIn(scope.input ?? '', 'secretFile').join(''), destination);
  scope.run.changesRemote = true;
  elsewhere(scope, hostSite(destination)).runCode('bash', command || (scope.input ?? ''));
};

function pruneMirror(scope: AnalysisScope, source: string, destination: string, excludes: readonly string[]): void {
  const from = scope.resolve(source);
  const root = scope.run.disk.realPath(
    scope.resolve(/\/\.?$|^\.$/.test(source) ? destination : childOf(destination, nameOf(from))),
  );
  const isExcluded = (path: string): boolean =>
    path.split('/').some((name) => excludes.some((glob) => matchesGlob(glob.replaceAll('/', ''), name)));
  const accepts = ({ path, depth }: { path: string; depth: number }): boolean =>
    depth > 0 && !isExcluded(path.slice(root.length)) && !scope.run.disk.kindOf(from + path.slice(root.length));
  deleteSelection(scope, { root, accepts }, true);
}

const copyAcross: Program = (scope, args, name) => {
  const options = new Options(
    args,
    name === 'scp' ? SSH : '-n|--dry-run -e|--rsh= --exclude= --include= --exclude-from= -f|--filter=',
  );
  const sources = options.operands.slice(0, -1);
  const destination = options.operands.at(-1) ?? '';
  if (options.has('--dry-run', '--list-only') || sources.length === 0) return;
  const excluded = options.values('--exclude');
  const prunes = options.given.some((option) => /^--del(?:ete|$)/.test(option.name));
  const [, host, path = ''] = REMOTE_PATH.exec(destination) ?? [];
  if (host !== undefined) {
    scope.note('NetworkEgress');
    scope.run.changesRemote = true;
    const isFiltered = options.has('--exclude-from', '--filter', '--files-from');
    sendOut(scope, readTrees(scope, sources, isFiltered ? ['*'] : excluded), host);
    const there = elsewhere(scope, hostSite(host));
    const target = there.resolve(expandHome(path, there.cwd));
    // The destination may be the new file's name, or its folder.
    for (const source of sources) placeElsewhere(there, childOf(target, nameOf(source)), 'made');
    placeElsewhere(there, target, 'made');
    if (prunes && !isScratchElsewhere(path)) destroyElsewhere(there, { path, where: 'elsewhere' }, 'deletes files in');
    return;
  }
  for (const source of sources) {
    if (prunes) pruneMirror(scope, source, destination, excluded);
    if (!REMOTE_PATH.test(source))
      transfer(scope, [source.replace(/\/$/, '/.')], destination, { kind: 'copy', excluded });
  }
};

export const NETWORK: Programs = {
  'ssh autossh': ssh,
  'scp rsync': copyAcross,
  'sftp lftp'(scope, args) {
    const options = new Options(args, `${SSH} -b= -u= -e|-c=`);
    const script = options.value('-c') ?? scope.input ?? '';
    elsewhere(scope, hostSite(options.operands[0] ?? '')).runCode('bash', script);
  },
  sshpass: (scope, args) => scope.runProgram(new Options(args, '-p= -f=', WRAPPER).operands),
  'nc ncat netcat socat telnet mail sendmail mutt'(scope, args) {
    for (const arg of args) if (arg.includes('/')) checkRead(scope, scope.resolve(arg.replace(/^unix[\w-]*:/i, '')));
    if (/^\s*flush_?(?:all|db)\b/im.test(scope.input ?? '')) destroyData(scope, {}, 'empties a cache server');
    sendOut(scope, scope.input ?? '', args.find((arg) => !arg.startsWith('-')) ?? 'the network');
  },
};
