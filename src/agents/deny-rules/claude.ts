import { dirname, join } from 'node:path';
import { CLAUDE_PROJECT_SETTINGS, managedClaudeSettings } from '../shared/claude-style';
import { strings, valueAt } from '../shared/fields';
import { commandMeaning, type DenyRuleReader, type Meaning } from './deny-rule';

/** Reads `permissions.deny`, whose entries are `Tool` or `Tool(specifier)`. */
export const claudeDenyRules: DenyRuleReader = ({ home, user, projects }, read) => {
  const sources = [
    ...[join(user, 'settings.json'), ...managedClaudeSettings(read)].map((file) => ({ file, base: dirname(file) })),
    ...projects.flatMap((base) => CLAUDE_PROJECT_SETTINGS.map((name) => ({ file: join(base, name), base }))),
  ];
  return sources.flatMap(({ file, base }) => {
    const listed = valueAt(read.json(file), 'permissions', 'deny') ?? [];
    const texts = strings(listed);
    const others = [listed].flat().filter((entry) => typeof entry !== 'string');
    return [
      ...texts.map((text, at) => ({ file, text, meaning: meaningOf(text.trim(), texts.slice(at + 1), base, home) })),
      ...others.map((entry) => ({ file, text: JSON.stringify(entry), meaning: 'it is not a string' })),
    ];
  });
};

function meaningOf(text: string, later: readonly string[], base: string, home: string): Meaning {
  const [, tool, typed = ''] = /^([\w*.-]+)(?:\((.*)\))?$/s.exec(text) ?? [];
  if (tool === undefined) return 'it is neither Tool nor Tool(specifier)';
  const specifier = typed.replace(/\\([()])/g, '$1').trim();
  if (specifier === '' || specifier === '*')
    return [{ tool: /^mcp__(?!.*__)/.test(tool) ? [tool, `${tool}__*`] : tool }];
  if (tool === 'Bash' || tool === 'PowerShell')
    return commandMeaning(specifier.replace(/:\*$/, ''), specifier.endsWith(':*'), home);
  const domain = tool === 'WebFetch' ? /^domain:(.+)/.exec(specifier)?.[1] : undefined;
  if (domain !== undefined) return [{ tool, args: [[`http*://${domain}`, `http*://${domain}[:/?#]*`]] }];
  if (tool !== 'Read' && tool !== 'Edit')
    return 'Belay reads a specifier only for Bash, PowerShell, Read, Edit and WebFetch';
  if (specifier.startsWith('!')) return [];
  if (!/^[/~]/.test(specifier) && later.some((other) => other.startsWith(`${tool}(!`)))
    return 'a later rule may make an exception to it';
  return [{ [tool === 'Read' ? 'reads' : 'changes']: pathOf(specifier, base) }];
}

/** `//` is the root, and `/` the folder that the settings are for. As in .gitignore, a bare name fits at any depth. */
function pathOf(typed: string, base: string): string {
  const path = typed.replace(/(?<=[^/])\/$/, '');
  if (path.startsWith('//'))
    return path.slice(1).replace(/^\/([a-z])\//i, process.platform === 'win32' ? '$1:/' : '$&');
  if (path.startsWith('/')) return base.replaceAll('\\', '/') + path;
  return path.includes('/') || path === '~' ? path.replace(/^\.\//, '') : `**/${path}`;
}
