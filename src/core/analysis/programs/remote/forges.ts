import { Options } from '../../options';
import type { Program, Programs } from '../../scope';
import { checkPosted } from '../../secrets/outgoing';
import { wordSet } from '../../values';
import { isDryRun, reportRemote } from './report';
import { workflowPublishes } from './workflows';

const VALUES = `-R|--repo= -X|--method= -f|-F|--field|--raw-field= -t|--title= -b|--body= -m|--message= -n|--notes= -H=
  --search= --label= --body-file= --add= --source= -r|--ref=`;
const ONLY_READS = /^search | (?:view|list|ls|status|diff|checks|checkout|clone|download|watch|get|token|)$/;
/** Settings of the tool itself, and things that are put back in a moment. */
const MINOR = wordSet('config extension alias cache auth label');
const MINOR_ROUTE = /\/(?:issues|pulls)\/.*\/(?:labels|assignees|reactions|requested_reviewers)\b|\/actions\/caches\b/;

const forge: Program = (scope, args, name) => {
  if (isDryRun(args)) return;
  const options = new Options(args, VALUES);
  const [noun = '', verb = '', subject = ''] = options.operands;
  const method = options.value('--method') ?? (options.has('--raw-field', '--input') ? 'POST' : 'GET');
  if (noun === 'api' ? method.toUpperCase() !== 'GET' : !ONLY_READS.test(`${noun} ${verb}`))
    scope.run.changesRemote = true;
  const isRehearsal = options.values('--raw-field').some((field) => /^dry.?run=true$/i.test(field));
  if (`${noun} ${verb}` === 'workflow run' && !isRehearsal && workflowPublishes(scope, subject))
    reportRemote(scope, 'publish', name, args);
  if (noun === 'pr' && verb === 'merge' && options.has('--auto')) scope.match('gh-pr-merge-auto');
  const isApiDelete =
    options.value('--method')?.toUpperCase() === 'DELETE' ||
    options.values('--raw-field').some((field) => /mutation[^]*\bdelete[A-Z]|^force=true$/.test(field));
  const deletes =
    noun === 'api'
      ? isApiDelete && !MINOR_ROUTE.test(verb)
      : ['delete', 'delete-asset', 'remove'].includes(verb) && !MINOR.has(noun);
  if (deletes) reportRemote(scope, 'forge-delete', name, args);
  checkPosted(scope, options);
};

export const FORGES: Programs = { 'gh glab tea': forge };
