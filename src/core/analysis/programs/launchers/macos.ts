import { checkTreeTaken } from '../../files/reading';
import { transfer } from '../../files/writing';
import { Options, WRAPPER } from '../../options';
import type { Programs } from '../../scope';

export const MACOS_PROGRAMS: Programs = {
  // Their options are whole words after one dash, as in `-x86_64` and `-sdk iphoneos`.
  'arch xcrun'(scope, args) {
    let at = 0;
    for (let arg = args[at]; arg?.startsWith('-'); arg = args[++at]) {
      if (/^--?(?:f|find|show-.*)$/.test(arg)) return;
      if (/^--?(?:arch|d|e|sdk|toolchain)$/.test(arg)) at++;
    }
    scope.runProgram(args.slice(at));
  },
  osascript(scope, args) {
    const lines = new Options(args, '-e= -l= -s=', WRAPPER).values('-e');
    const script = lines.length > 0 ? lines.join('\n') : (scope.input ?? '');
    for (const [, command = ''] of script.matchAll(/do ?(?:shell ?)?script[ (]+"((?:\\.|[^"\\])*)"/gi))
      scope.runCode('bash', command.replace(/\\(["\\])/g, '$1'));
  },
  ditto(scope, args) {
    const options = new Options(args, '--arch= --bom=');
    const sources = options.operands.slice(0, -1);
    const destination = options.operands.at(-1);
    if (options.has('-c')) for (const source of sources) checkTreeTaken(scope, source);
    if (destination === undefined || options.has('-c', '-x')) return;
    // A folder's content is merged into the destination, and not put below it.
    const contents = sources.map((source) => (scope.run.disk.isFolder(scope.resolve(source)) ? `${source}/.` : source));
    transfer(scope, contents, destination, { kind: 'copy' });
  },
};
