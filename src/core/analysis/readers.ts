import { readProgram } from './inline/reader';
import { runProgram } from './programs/dispatch';
import type { Readers } from './scope';
import { readBash } from './shell/interpreter';
import { readCmd } from './windows/cmd';
import { readPowerShell } from './windows/powershell';

export const READERS: Readers = {
  program: runProgram,
  code(scope, language, text, args) {
    if (language === 'bash') readBash(scope, text, args);
    else if (language === 'powershell') readPowerShell(scope, text);
    else if (language === 'cmd') readCmd(scope, text);
    else readProgram(scope, language, text, args);
  },
};
