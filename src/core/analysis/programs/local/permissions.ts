import { checkGuarded } from '../../files/guarded';
import { locate } from '../../files/locate';
import { isRebuildable, isSystemFolder, placeOf } from '../../files/zones';
import { GNU, Options } from '../../options';
import type { Program, Programs } from '../../scope';
import { isKnown, knownPrefix } from '../../values';
import { windowsPath } from '../../windows/paths';

const changePermissions: Program = (scope, args, name) => {
  const isMode = (arg: string): boolean => name === 'chmod' && /^-[rwxXst]+$/.test(arg);
  const options = new Options(
    args.map((arg) => (isMode(arg) ? `a${arg}` : arg)),
    '-R|--recursive --reference=',
    GNU,
  );
  const [setting = '', ...rest] = options.operands;
  for (const typed of options.has('--reference') ? options.operands : rest) {
    const selection = scope.run.selection(typed);
    const { path, where } = locate(scope, selection?.root ?? typed, true);
    const recursive = options.has('--recursive') || (selection !== undefined && !selection.names);
    if (where === 'local' && isKnown(path)) checkGuarded(scope, path);
    if (where === 'nowhere' || !(recursive || isSystemFolder(path))) continue;
    const { zone } = placeOf(path, scope.places);
    const isReckless =
      name === 'chmod' && /^0?(?:777|666|0{1,3})$|^(?:a|o|ugo|go)?[+=]r?wx?$|^[au]-r|^a=$/.test(setting);
    const isOurs = zone === 'workspace' || path === scope.places.workspace.root;
    const isSystem = isSystemFolder(path) || /^\/(?:etc|boot|s?bin|lib\w*|usr(?!\/local\/)|var\/lib)\//.test(path);
    const isSerious = !isKnown(path)
      ? !scope.inScript && (isReckless || (knownPrefix(path) === '' && path.endsWith('/')))
      : isOurs
        ? isReckless && !isRebuildable(path, scope.places)
        : zone !== 'temp' && (isReckless || isSystem || zone === 'system' || zone === 'workspace-root');
    const within = [{ kind: 'path' as const, name: path }];
    if (isSerious)
      scope.match('recursive-permissions', { detail: `sets ${setting} on all of ${path}`, within, beyondUndo: true });
  }
};

export const PERMISSIONS: Programs = {
  'chmod chown chgrp chattr': changePermissions,
  'setfacl icacls takeown'(scope, args) {
    if (!args.some((arg) => /^(?:-R\w*|--recursive|\/[tr])$/i.test(arg))) return;
    const paths = args.filter(
      (arg) => !/^(?:-|\/(?:[a-z]|grant\S*|deny|reset|remove\S*|setowner)$|\w{2,}:|[ugo]:)/i.test(arg),
    );
    changePermissions(scope, ['-R', 'new permissions', ...paths.map((path) => windowsPath(scope, path))], 'chown');
  },
};
