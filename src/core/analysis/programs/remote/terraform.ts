import { isSecretName } from '../../secret-names';
import { overwrite } from '../../files/writing';
import { Options } from '../../options';
import type { Program, Programs } from '../../scope';
import { isDryRun, reportRemote } from './report';

const VALUES = '--chdir= --out= --var= --var-file= --target= --replace= --working-dir|--terragrunt-working-dir=';
/** Stands for the content of a plan file that the action itself makes with `-destroy`. */
const DESTROY_PLAN = 'a plan to destroy';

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
  const saved = options.value('--out');
  if (verb === 'plan' && options.has('--destroy') && saved !== undefined) overwrite(scope, saved, DESTROY_PLAN);
  const showsOutput = verb === 'output' && isSecretName(subject, 'output') && options.has('--raw', '--json');
  if (showsOutput || line === 'state pull') reportRemote(scope, 'secret-shown', name, args);
  // A saved plan is applied with no question. It is binary, so only its name tells what an earlier call put in it.
  const isDestroyPlan = (): boolean =>
    /destroy|teardown/i.test(subject) || scope.run.disk.readText(scope.resolve(subject), 0) === DESTROY_PLAN;
  const isUnreviewed = options.has('--destroy', '--auto-approve') || /^yes$/m.test(scope.input ?? '');
  const destroys =
    verb === 'apply'
      ? isUnreviewed || isDestroyPlan()
      : /^(?:destroy|force-unlock) |^(?:state (?:rm|push)|workspace delete)$/.test(line);
  if (destroys) reportRemote(scope, 'infrastructure-destroy', name, args, 'project');
};

export const TERRAFORM: Programs = { 'terraform tofu terragrunt': terraform };
