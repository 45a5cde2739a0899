import { isSecretName } from '../../secret-names';
import { Options } from '../../options';
import type { Program, Programs } from '../../scope';
import { isDryRun, reportRemote } from './report';

const VALUES = `--chdir= --out= --var= --var-file= --target= --replace= --working-dir|--terragrunt-working-dir=
  --parallelism= --lock-timeout= --state= --state-out= --backup=`;

const terraform: Program = (outer, args, name) => {
  if (isDryRun(args)) return;
  const options = new Options(
    args.filter((arg) => arg !== '--'),
    VALUES,
    { singleDash: true },
  );
  const scope = outer.in(options.value('--chdir'));
  const [verb = '', subject = ''] = options.operands.filter((word) => !['run', 'run-all', 'stack'].includes(word));
  const line = `${verb} ${subject}`;
  const showsOutput = verb === 'output' && isSecretName(subject, 'output') && options.has('--raw', '--json');
  if (showsOutput || line === 'state pull') reportRemote(scope, 'secret-shown', name, args);
  // A saved plan is applied with no prompt, as with -auto-approve, and Belay cannot read what it holds.
  const isUnreviewed =
    subject !== '' ||
    options.has('--destroy', '--auto-approve', '--non-interactive', '--terragrunt-non-interactive') ||
    /^yes$/m.test(scope.input ?? '');
  const destroys =
    verb === 'apply' ? isUnreviewed : /^(?:destroy|force-unlock) |^(?:state (?:rm|push)|workspace delete)$/.test(line);
  if (destroys) reportRemote(scope, 'infrastructure-destroy', name, args, 'project');
};

export const TERRAFORM: Programs = { 'terraform tofu terragrunt': terraform };
