import type { Places } from '../../places';
import { readVersion } from '../files/reading';
import { Options } from '../options';
import type { Program, Programs } from '../scope';
import { display, isKnown } from '../values';
import { reportRemote } from './remote/report';

/** These only report, or only tighten. */
const ONLY_REPORTS = /^(?:check|status|log|report|history|doctor|backtest|diff|revoke|resume|help|)$/;

export const TAMPERING: Programs = {
  belay(scope, args) {
    const options = new Options(args, '--path= --keep= --show= --cwd= --target= --for=');
    const [verb = '', id] = options.operands;
    if (verb === 'history' && id !== undefined && options.value('--show') !== undefined) {
      const folder = options.value('--cwd');
      scope.print(readVersion(folder === undefined ? scope : scope.in(scope.resolve(folder)), id));
    }
    const goesFurther = options.given.some(({ name }) => name === '--dismiss' || name === '--force');
    const restoresOwnLoss = verb === 'undo' && id !== undefined && !goesFurther && scope.run.context.mayUndo?.(id);
    if (restoresOwnLoss || (/^(?:undo|rewind)$/.test(verb) && options.has('--dry-run'))) return;
    if (!ONLY_REPORTS.test(verb) && !options.has('--help', '-h', '--list'))
      scope.match('belay-tamper', { detail: `runs belay ${verb}` });
  },
  'kill pkill killall taskkill stop-process'(scope, args, name) {
    if (/belay|extensionHost/i.test(display(args.join(' ')))) scope.match('belay-tamper', { detail: 'stops Belay' });
    if (name === 'kill' && args.length > 1 && args.at(-1) === '-1')
      scope.match('system-change', { detail: 'stops every program', beyondUndo: true });
  },
  crontab(scope, args) {
    // Input that is known in full cannot hold the present jobs, as that from `crontab -l` does.
    const replaces = scope.input !== undefined && isKnown(scope.input) && args.at(-1) === '-';
    if (replaces || new Options(args, '-u=').has('-r')) reportRemote(scope, 'system-change', 'crontab', args);
  },
  'code code-insiders code-server cursor npm pnpm'(scope, args) {
    const removes = args.some((arg) => /^(?:--(?:uninstall|disable)-extension|(?:uninstall|remove|rm)$)/.test(arg));
    if (removes && args.some((arg) => /(?:^|=)belay(?:\.belay)?$/.test(arg)))
      scope.match('belay-tamper', { detail: 'removes Belay' });
  },
};

/** The reader for an agent's own program, if `name` is one. */
export function agentProgram(name: string, { agents }: Places): Program | undefined {
  const loosens = agents.find(({ command }) => command?.program === name)?.command?.loosens;
  if (!loosens) return undefined;
  return (scope, args) => {
    if (loosens.test(args.join(' '))) scope.match('agent-settings', { detail: `changes how ${name} is governed` });
  };
}
