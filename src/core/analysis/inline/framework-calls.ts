// A framework's own commands and resets, called from code that is typed into its console.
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

export function checkFrameworkCalls(scope: AnalysisScope, source: Source): void {
  for (const [opening, program] of COMMAND_CALLS) {
    for (const { 1: list = '', index } of source.search(String.raw`${opening}(§\d+§(?:, ?§\d+§){0,5})`)) {
      scope.runProgram([program, ...source.values(`[${list}]`, index).flatMap((text) => text.split(' '))]);
    }
  }
  const reset = RESETS.exec(source.code)?.[0];
  if (reset) destroyData(scope, {}, `calls ${reset.replace(/§\d+§/, '…').replace(/^\W+/, '')}`);
}
