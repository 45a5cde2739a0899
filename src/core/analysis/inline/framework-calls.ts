// A framework's own commands and resets, and calls that send mail or money, in code that is typed into a console.
import type { BuiltInRuleId } from '../../rules/rule-id';
import { destroyData } from '../data/statements';
import type { AnalysisScope } from '../scope';
import { Source } from './source';

/** How each framework runs one of its commands from code, and the program that would run it from a shell. */
const COMMAND_CALLS: readonly [string, string][] = [
  [String.raw`Artisan::(?:call|queue)\(`, 'artisan'],
  [String.raw`\bcall_command\(`, 'django-admin'],
  [String.raw`Rake(?:::Task|\.application)\[`, 'rake'],
  [String.raw`Mix\.Task\.(?:re)?run\(`, 'mix'],
];
const RESETS =
  /\bSchema::drop\w*(?=\()|->dropAllTables(?=\()|DB::table\(§\d+§\)->(?:truncate|delete)(?=\(\))|DatabaseTasks\.(?:drop|purge|truncate|load_schema)\w*|connection\.(?:drop_table|truncate\w*|recreate_database)|\.synchronize(?=\(true\))|\bRepo\.delete_all(?=\([\w.]+\))/;

/** Library calls that reach people or money, each with what in a program's strings shows it to be a trial. */
const OUTWARD: readonly [BuiltInRuleId, RegExp, RegExp][] = [
  [
    'send-mail',
    /\.(?:sendmail|sendMail)(?=\()|\.emails\.send(?=\()/,
    /localhost|127\.0\.0\.1|mailtrap|mailpit|mailhog|ethereal/,
  ],
  ['move-money', /\bstripe\.(?:[Rr]efund|[Pp]ayout|[Tt]ransfer|[Cc]harge)s?\.create(?=\()/, /k_test_|TEST/],
];

export function checkFrameworkCalls(scope: AnalysisScope, source: Source): void {
  for (const [opening, program] of COMMAND_CALLS) {
    for (const { 1: list = '', index } of source.search(String.raw`${opening}(§\d+§(?:, ?§\d+§){0,5})`)) {
      scope.runProgram([program, ...source.values(`[${list}]`, index).flatMap((text) => text.split(' '))]);
    }
  }
  for (const [rule, call, trial] of OUTWARD) {
    const found = call.exec(source.code)?.[0];
    if (found && !source.strings.some((text) => trial.test(text)))
      scope.match(rule, { detail: `calls ${found.replace(/^\./, '')}`, beyondUndo: true });
  }
  const reset = RESETS.exec(source.code)?.[0];
  if (reset) destroyData(scope, {}, `calls ${reset.replace(/§\d+§/, '…').replace(/^\W+/, '')}`);
}
