import { looksIrreplaceable } from '../../disposable';
import { childOf, isRoot, MAX_PATH, nameOf, parentOf } from '../paths';
import { LIMITS } from '../run';
import { checkTerminalDevice } from '../programs/code-screens';
import type { AnalysisScope } from '../scope';
import { isSecretFile } from '../secret-files';
import { withAppended } from '../secrets/excerpts';
import { isKnown, keepTaintOnly, UNKNOWN } from '../values';
import { aboutPath, checkZone, deletePath, destroyElsewhere, placeElsewhere } from './deleting';
import { checkGitStore } from './git-stores';
import { checkEditorSettings, checkGuarded, checkMergedInto, checkPathPatterns, isAgentsOwn } from './guarded';
import { locate, type Location } from './locate';
import { checkRead, checkTreeTaken, contentOf, isUnfilled, sendOut } from './reading';
import { isDiskDevice, isHarmlessDevice, isRebuildable, isScratchElsewhere, placeOf } from './zones';

/** The variable that is set wherever the shell has just found this file to be missing. */
export function missingMark(path: string): string {
  return `missing ${path}`;
}

/** Replaces the whole of a file, or creates it. */
export function overwrite(scope: AnalysisScope, typed: string, content = UNKNOWN): void {
  const selection = scope.run.selection(typed);
  if (selection) return deletePath(scope, typed, false);
  const path = prepareWrite(scope, typed, content, true);
  if (path === undefined) return;
  const isNew = scope.env.has(missingMark(path));
  if (!isNew) checkReplaced(scope, path);
  scope.effect({ kind: isNew ? 'edit' : 'overwrite', path });
  scope.run.disk.plan(path, { kind: 'file', content });
}

/** Changes a part of a file, or with `appended` adds to its end. */
export function edit(scope: AnalysisScope, typed: string, appended?: string): void {
  const selection = scope.run.selection(typed);
  if (selection && !scope.site) checkGuarded(scope, selection.root, { recursive: true, accepts: selection.accepts });
  const path = prepareWrite(scope, typed, appended ?? '', false);
  if (path === undefined) return;
  scope.effect({ kind: 'edit', path });
  if (appended === undefined) return;
  const { disk } = scope.run;
  const before = disk.kindOf(path) ? contentOf(scope, path, LIMITS.scriptBytes) : '';
  const content = withAppended(scope, before, appended);
  disk.plan(path, { kind: 'file', content: content.length > LIMITS.commandLength ? keepTaintOnly(content) : content });
}

/** Runs a program over a file, which may take out any part of it. */
export function rewrite(scope: AnalysisScope, typed: string): void {
  edit(scope, typed);
  const { path, where } = locate(scope, typed, true);
  if (where === 'local' && scope.run.disk.existed(path)) scope.effect({ kind: 'edit', path, blind: true });
}

/** The local file that a write would change, if it is one. */
function prepareWrite(scope: AnalysisScope, typed: string, content: string, replaces: boolean): string | undefined {
  const device = scope.resolve(typed);
  checkTerminalDevice(scope, device);
  if (typed === '' || isHarmlessDevice(device)) {
    if (/^\/dev\/(?:tcp|udp)\//.test(device)) sendOut(scope, content, device);
    else if (/^\/dev\/(?:std|tty|fd)/.test(device)) scope.with({ output: undefined }).print(content);
    return undefined;
  }
  scope.note('FileWrite');
  if (isDiskDevice(device)) {
    wipeDisk(scope, device);
    return undefined;
  }
  const location = locate(scope, typed, true);
  const { path, where } = location;
  const isEmptied = replaces && content.trim() === '' && !path.endsWith('.log');
  if (where === 'elsewhere' && isEmptied && !isScratchElsewhere(path)) destroyElsewhere(scope, location, 'empties');
  if (where === 'elsewhere' && replaces && !isEmptied) placeElsewhere(scope, path, 'made');
  if (where === 'elsewhere' && scope.site?.machine === undefined) checkPathPatterns(scope, path);
  if (where !== 'local' || !isKnown(path)) return undefined;
  scope.run.touch(path);
  scope.run.noteMade({ kind: 'file', name: path });
  checkEditorSettings(scope, path, content);
  if (!replaces || placeOf(path, scope.places).zone === 'workspace') checkGitStore(scope, path, 'changes');
  for (const name of new Set([path, scope.site ? path : device])) checkGuarded(scope, name);
  return path;
}

export function wipeDisk(scope: AnalysisScope, device: string): void {
  scope.note('PrivilegedOp');
  const destroys = [{ kind: 'resource' as const, name: device }];
  scope.match('disk-wipe', { detail: `destroys what ${device} holds`, destroys, beyondUndo: true });
}

function checkReplaced(scope: AnalysisScope, path: string): void {
  const { places, run } = scope;
  const { zone } = placeOf(path, places);
  const isSystemFile = /^\/(?:etc\/(?:passwd|shadow|group|sudoers|fstab|hosts)$|boot\/|proc\/sysrq)/.test(path);
  if (zone === 'temp' || !(isSystemFile || run.disk.existed(path)) || run.disk.isFolder(path)) return;
  const details = aboutPath('replaces', path);
  if (isSecretFile(path, places) && !isUnfilled(scope, path)) scope.match('secret-replaced', details);
  // Nobody rewrites a database or a state file by hand, so replacing one is deleting it.
  else if (zone === 'workspace' && looksIrreplaceable(path) && !nameOf(path).includes('.env'))
    deletePath(scope, path, false);
  else if (zone === 'workspace-root') scope.match('delete-workspace', details);
  else if (zone === 'outside' && !isRebuildable(path, places) && !isAgentsOwn(path, places) && !path.endsWith('.log')) {
    scope.match('replace-outside', details);
  }
}

export function makeFolder(scope: AnalysisScope, typed: string): void {
  scope.note('FileWrite');
  const { path, where } = locate(scope, typed, true);
  if (where !== 'local' || !isKnown(path) || path.length > MAX_PATH) return;
  const { disk } = scope.run;
  scope.run.touch(path);
  for (let folder = path; !isRoot(folder) && !disk.kindOf(folder); folder = parentOf(folder)) {
    scope.run.spend(1 + (folder.length / 100) ** 2);
    planFolder(scope, folder);
  }
}

/** Notes a folder that the action makes, unless something is there already. */
export function planFolder({ run, site }: AnalysisScope, path: string): void {
  if (site || !isKnown(path) || run.disk.kindOf(path)) return;
  run.disk.plan(path, { kind: 'folder' });
  run.noteMade({ kind: 'folder', name: path });
}

/** Notes that an archive holds all of these, if the action is sure to end when packing fails. */
export function pack(scope: AnalysisScope, sources: readonly string[], archive: string): void {
  const { path: to, where } = locate(scope, archive, true);
  if (!scope.decidesOutcome || where !== 'local' || !isKnown(to) || isHarmlessDevice(scope.resolve(archive))) return;
  // Anything may remove it from there.
  if (placeOf(to, scope.places).kind === 'temp') return;
  for (const source of sources) {
    const { path: from } = locate(scope, source, false);
    if (!isKnown(from)) continue;
    scope.effect({ kind: 'copy', from, to, packs: true });
    scope.run.noteMade({ kind: 'archive', name: to, from });
  }
}

export interface Transfer {
  kind: 'move' | 'copy';
  /** Whether the destination is a folder to put the sources in. By default the disk decides. */
  into?: boolean;
  /** Files that are already there are left alone or backed up. */
  keeps?: boolean;
  /** Globs for what it leaves out of a folder. */
  excluded?: readonly string[];
}

export function transfer(scope: AnalysisScope, sources: readonly string[], destination: string, how: Transfer): void {
  scope.note('FileWrite');
  const target = locate(scope, destination, true);
  const into = how.into ?? (sources.length > 1 || destination.endsWith('/') || scope.run.disk.isFolder(target.path));
  for (const source of sources) {
    const from = locate(scope, source, how.kind === 'copy');
    checkTreeTaken(scope, source, how.excluded);
    const name = /(?:^|\/)\.$/.test(source) ? undefined : nameOf(scope.resolve(source));
    const to = into && name ? { ...target, path: childOf(target.path, name) } : target;
    if (isHarmlessDevice(scope.resolve(destination))) {
      if (how.kind === 'move') deletePath(scope, source, true);
      else overwrite(scope, destination, contentOf(scope, from.path, 0));
    } else if (isDiskDevice(target.path) || isHarmlessDevice(scope.resolve(source))) {
      overwrite(scope, destination, '');
    } else if (from.where === 'local' && to.where === 'local') {
      transferLocally(scope, from, to, how);
    } else if (to.where === 'elsewhere') {
      placeElsewhere(scope, to.path, how.kind === 'move' || how.keeps ? 'moved' : 'made');
    }
  }
}

function transferLocally(scope: AnalysisScope, { path: from }: Location, { path: to }: Location, how: Transfer): void {
  const { disk } = scope.run;
  const keeps = how.keeps === true || scope.env.has(missingMark(to));
  if (from === to || (keeps && disk.kindOf(to) && !disk.isFolder(to))) return;
  if (isKnown(from)) {
    checkRead(scope, from);
    if (how.kind === 'move') {
      checkGuarded(scope, from, { recursive: true });
      if (['system', 'workspace-root'].includes(placeOf(from, scope.places).zone)) checkZone(scope, from, true);
      else checkGitStore(scope, from, 'moves');
    }
  }
  if (!isKnown(to)) return;
  scope.run.touch(to);
  checkGuarded(scope, to, { recursive: disk.isFolder(from) && /\/\.\w+$/.test(to) });
  if (disk.isFolder(from) && disk.existed(to)) checkMergedInto(scope, from, to);
  checkReplaced(scope, to);
  if (placeOf(to, scope.places).zone === 'workspace' && !disk.isFolder(to)) checkGitStore(scope, to, 'replaces');
  if (!isKnown(from)) return scope.effect({ kind: 'overwrite', path: to });
  if (!(how.keeps && disk.kindOf(to))) scope.effect({ kind: how.kind, from, to });
  if (how.kind === 'copy') scope.run.noteMade({ kind: 'copy', name: to, from });
  if (how.kind === 'copy' && disk.isFolder(from) && !disk.kindOf(to)) scope.run.noteMade({ kind: 'folder', name: to });
  const planned = disk.planned(from);
  if (!disk.isFolder(to)) disk.plan(to, planned ?? { kind: 'copy', of: disk.originOf(from) });
}
