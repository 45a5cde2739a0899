import { GNU, Options } from '../../options';
import type { AnalysisScope } from '../../scope';
import { bringIn, change, type Subcommand } from './repository';

const VALUES = '-m|--message= -F|--file= -s|--strategy= -X|--strategy-option= -x|--exec= --onto= --depth=';
const PICK = '-m|--mainline= --strategy= -X|--strategy-option=';
const UPSTREAM = '@{upstream}';

/** For the commands that can stop halfway. `start` is given the options of a new one. */
function resumable(start: (scope: AnalysisScope, options: Options) => void, spec = VALUES): Subcommand {
  return (scope, args) => {
    const options = new Options(args, spec, GNU);
    if (options.has('--abort', '--skip')) change(scope, { kind: 'git-abort' });
    else if (options.has('--continue')) change(scope, { kind: 'git-commit-or-stash' });
    else if (!options.has('--quit', '--edit-todo')) start(scope, options);
  };
}

export const MERGING: Record<string, Subcommand> = {
  merge: resumable((scope, { operands }) => {
    for (const target of operands.length > 0 ? operands : [UPSTREAM]) bringIn(scope, target, 'HEAD');
    change(scope, { kind: 'git-merge' });
  }),
  /** Only what an earlier fetch brought can be known. */
  pull(scope, args) {
    const [remote, branch] = new Options(args, VALUES, GNU).operands;
    bringIn(scope, branch === undefined ? UPSTREAM : `${remote ?? ''}/${branch}`, 'HEAD');
    change(scope, { kind: 'git-merge' });
  },
  rebase: resumable((scope, options) => {
    const [upstream = UPSTREAM, branch] = options.operands;
    if (branch !== undefined) bringIn(scope, branch);
    bringIn(scope, options.value('--onto') ?? upstream);
    for (const command of options.values('--exec')) scope.runCode('bash', command);
  }),
  'cherry-pick': resumable((scope, { operands }) => {
    for (const operand of operands) {
      const [, from, to] = /^(.*?)\.{2,3}(.+)$/.exec(operand) ?? [];
      bringIn(scope, to ?? operand, from ?? `${operand}^`);
    }
  }, PICK),
  revert: resumable((scope, { operands }) => {
    for (const commit of operands) bringIn(scope, `${commit}^`);
    change(scope, { kind: 'git-merge' });
  }, PICK),
  am: resumable(() => undefined),
};
