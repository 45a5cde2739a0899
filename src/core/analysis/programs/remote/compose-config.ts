import { fieldsOf } from '../../../record';
import { yamlIn } from '../../data/yaml';
import { readFile } from '../../files/reading';
import { overwrite } from '../../files/writing';
import { Options } from '../../options';
import { LIMITS } from '../../run';
import type { AnalysisScope } from '../../scope';
import { settingsNamed } from '../../secrets/env-printers';
import { composeFilesOf } from './docker-context';

const ONLY_LISTS = '--quiet --services --volumes --images --profiles --networks --hash --variables --help'.split(' ');

/** `compose config` prints each service's env files whole, and the variables that the compose files use. */
export function showComposeConfig(scope: AnalysisScope, global: Options, args: readonly string[]): void {
  const options = new Options(args, '-q|--quiet -o|--output= --format= --hash=');
  if (scope.site || options.has(...ONLY_LISTS)) return;
  const { files, folder, envFile } = composeFilesOf(scope, global);
  const shown = files.flatMap((file) => {
    const text = scope.run.disk.readText(file, LIMITS.scriptBytes) ?? '';
    scope.run.spend(text.length / 500);
    const services = Object.entries(fieldsOf(yamlIn(scope, file, text).services))
      .filter(([name]) => options.operands.length === 0 || options.operands.includes(name))
      .map(([, service]) => fieldsOf(service));
    const envFiles = services
      .flatMap(({ env_file }) => env_file)
      .map((entry) => fieldsOf(entry).path ?? entry)
      .filter((path) => typeof path === 'string');
    const used = Array.from(text.replace(/^\s*#.*/gm, '').matchAll(/(?<!\$)\$\{?(\w+)/g), ([, name = '']) => name);
    const whole = options.has('--no-env-resolution') ? [] : [...new Set(envFiles)];
    return [
      ...whole.map((path) => readFile(scope.in(folder), path, false)),
      options.has('--no-interpolate') ? '' : settingsNamed(scope, envFile, used),
    ];
  });
  const text = options.has('--environment') ? readFile(scope, envFile, false) : shown.join('');
  const output = options.value('--output');
  if (output === undefined) scope.print(text);
  else overwrite(scope, output, text);
}
