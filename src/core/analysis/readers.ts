import { runProgram } from './programs/dispatch';
import type { Readers } from './run';
import { readBash } from './shell/interpreter';

export const READERS: Readers = {
  program: runProgram,
  code(scope, language, text, args) {
    if (language === 'bash') readBash(scope, text, args);
    else scope.note('ProcessExec');
  },
};
