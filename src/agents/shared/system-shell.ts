import type { Shell } from '../../core/action';

const ONLY_POWERSHELL = /\$env:|(?:^|[|;({\n]) *[A-Z][a-z]+-[A-Z][A-Za-z]+\b/;
const ONLY_BASH =
  /<<|[;\n] *(?:then|done|fi|esac)\b|(?:^|[;&\n]) *(?:export +)?\w+=|\/dev\/null|[ "']\/[a-z]\/\w|\\\n|\{\w+,\w+\}/;

/** For a tool that is not named after a shell. On Windows that is PowerShell, unless the person has chosen Git Bash. */
export function systemShell(command: unknown, platform = process.platform): Shell {
  if (platform !== 'win32') return 'bash';
  return typeof command === 'string' && ONLY_BASH.test(command) && !ONLY_POWERSHELL.test(command)
    ? 'bash'
    : 'powershell';
}
