/** `/usr/bin/python3.12` is `python`, and `GIT.EXE` is `git`. */
export function programName(typed: string): string {
  const name = typed.slice(Math.max(typed.lastIndexOf('/'), typed.lastIndexOf('\\')) + 1).toLowerCase();
  return name
    .replace(/\.(?:exe|cmd|com)$/, '')
    .replace(/^(python|pypy|pip|ruby|perl|php)[\d.]+$/, '$1')
    .replace(/^(mkfs|newfs)[._].*/, '$1')
    .replace(/^g(rm|mv|cp|sed|find|xargs|timeout|shred|tar)$/, '$1');
}
