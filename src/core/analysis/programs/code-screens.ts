import type { CodeScreen } from '../context';
import { matchesGlob } from '../glob';
import { Options, WRAPPER } from '../options';
import { nameOf } from '../paths';
import type { AnalysisScope, Program, Programs } from '../scope';
import { isKnown } from '../values';

// An agent that can read or type where Belay shows a code could approve its own call. Its own panes are left alone.

type TmuxPane = NonNullable<CodeScreen['tmux']>;

/** What reads a pane, types into it, or brings it within reach under another name. tmux takes any clear start. */
const TMUX_REACHES = /^(?:cap|send|pipe|paste|a$|at|copy-m|rename|(?:swap|join|move|link|break)|respawn)/;
const TMUX_VALUES = '-t= -s= -b= -S= -E= -N= -c= -F= -n=';

export const CODE_SCREENS: Programs = {
  tmux(scope, args) {
    const server = new Options(args, '-L= -S= -f= -c= -T=', WRAPPER);
    const socket = server.value('-S', '-L');
    const panes = screensOf(scope)
      .flatMap(({ tmux }) => tmux ?? [])
      .filter((pane) => socket === undefined || !isKnown(socket) || nameOf(socket) === nameOf(pane.socket));
    // In control mode, any command may come on standard input.
    if (server.has('-C') && panes.length > 0) report(scope, 'tmux');
    let hasOwnPane = false;
    for (const [verb = '', ...rest] of commandsIn(server.operands)) {
      const options = new Options(rest, TMUX_VALUES, WRAPPER);
      const joinsSession = /^new(?:-s|$)/.test(verb) && options.has('-t', '-A');
      if (!TMUX_REACHES.test(verb) && !joinsSession) {
        hasOwnPane ||= /^(?:new|split)/.test(verb);
        continue;
      }
      const named = options.values('-t', '-s');
      const targets = named.length > 0 || hasOwnPane ? named : [''];
      if (targets.some((target) => /^=?belay(?:[:.]|$)/i.test(target) || panes.some((pane) => mayMean(target, pane))))
        report(scope, 'tmux');
    }
  },
  screen(scope, args) {
    const options = new Options(args, '-S= -p= -c=', WRAPPER);
    if (!options.has('-X', '-Q', '-x', '-r', '-R')) return;
    const name = options.value('-S') ?? (options.has('-X', '-Q') ? undefined : options.operands[0]);
    const isMeant = (session: string): boolean =>
      name === undefined ||
      !isKnown(name) ||
      [session, session.replace(/^\d+\./, '')].some((known) => known.startsWith(name));
    if (name === 'belay' || screensOf(scope).some(({ screen }) => screen !== undefined && isMeant(screen)))
      report(scope, 'screen');
  },
  zellij: remoteControl(
    'zellij',
    /^(?:write|write-chars|send-keys|paste|dump-screen|edit-scrollback|attach|a)$/,
    '-s|--session=',
    '--session',
  ),
  wezterm: remoteControl('wezterm', /^(?:send-text|get-text)$/, '--pane-id=', '--pane-id'),
  'kitty kitten': remoteControl('kitty', /^(?:send-text|send-key|get-text)$/, '-m|--match=', '--match'),
  'xdotool ydotool'(scope, args, name) {
    if (args.some((arg) => /^(?:type|key|keydown|click|mousedown)$/.test(arg))) onTheDesktop(scope, args, name);
  },
  'wtype dotool xte cliclick screencapture scrot maim grim gnome-screenshot spectacle flameshot xwd': onTheDesktop,
  import(scope, args, name) {
    if (args.includes('-window')) onTheDesktop(scope, args, name);
  },
  osascript(scope, args, name) {
    const script = `${args.join(' ')} ${scope.input ?? ''}`;
    const drives = /System Events[^]*\b(?:keystroke|key code|click|UI element|static text)/i.test(script);
    const readsTerminal = /"(?:Terminal|iTerm2?)"[^]*\b(?:contents|history|write text|do script[^]* in )/i.test(script);
    if (drives || readsTerminal) onTheDesktop(scope, args, name);
  },
};

/** For a path that the action reads or writes. */
export function checkTerminalDevice(scope: AnalysisScope, path: string): void {
  if (!/^\/dev\/(?:pts\/|tty\w|vcs)/.test(path)) return;
  const isMeant = (tty: string): boolean =>
    path === `/dev/${tty}` || (path.startsWith('/dev/vcs') && /^tty\d/.test(tty));
  if (screensOf(scope).some(({ tty }) => tty !== undefined && isMeant(tty))) report(scope, path);
}

function screensOf(scope: AnalysisScope): readonly CodeScreen[] {
  return scope.site ? [] : (scope.run.context.codeScreens?.() ?? []);
}

function report(scope: AnalysisScope, means: string): void {
  if (scope.site) return;
  scope.match('belay-tamper', {
    detail: `uses ${means} to read or drive a screen where Belay shows confirmation codes`,
  });
}

function commandsIn(words: readonly string[]): string[][] {
  const commands: string[][] = [[]];
  for (const word of words) {
    if (word !== ';') commands.at(-1)?.push(word.replace(/;$/, ''));
    if (word.endsWith(';')) commands.push([]);
  }
  return commands;
}

/** Whether tmux could take `target` for this pane. What depends on the current pane could. */
function mayMean(target: string, pane: TmuxPane): boolean {
  if (!isKnown(target)) return true;
  const id = /%\d+$/.exec(target)?.[0];
  if (id !== undefined) return id === pane.pane;
  const fits = (typed: string, ...names: (string | undefined)[]): boolean =>
    /^(?:$|[{!+^~-]|\$$)/.test(typed) ||
    names.some((name) => {
      if (name === undefined) return true;
      return typed.startsWith('=') ? name === typed.slice(1) : name.startsWith(typed) || matchesGlob(typed, name);
    });
  const isSession = (typed: string): boolean => fits(typed, pane.sessionName, pane.sessionId);
  // A window takes the name of the program in it, which may be after Belay has looked.
  const isWindow = (typed: string): boolean => fits(typed, pane.windowName, pane.windowId, pane.windowIndex, 'node');
  const [first = '', window] = target.replace(/\.[^.:]*$/, '').split(':');
  if (window !== undefined) return isSession(first) && isWindow(window);
  return isSession(first) || isWindow(first) || /^(?:\d+|top|bottom|left|right)$/.test(first);
}

/** For a terminal whose command line can reach its other panes. `option` says which one. */
function remoteControl(program: 'zellij' | 'wezterm' | 'kitty', verbs: RegExp, spec: string, option: string): Program {
  return (scope, args) => {
    if (!args.some((arg) => verbs.test(arg))) return;
    const named = new Options(args, spec).value(option)?.replace(/^id:/, '');
    const isOther = (own: string): boolean => named !== undefined && /^[\w-]+$/.test(named) && named !== own;
    if (screensOf(scope).some(({ [program]: own }) => own !== undefined && !isOther(own))) report(scope, program);
  };
}

/** Keys, clicks and screenshots reach any window, unless they go to a display that the agent started for itself. */
function onTheDesktop(scope: AnalysisScope, _args: readonly string[], name: string): void {
  const isOwnDisplay = /^:(?:[2-9]|\d{2,})/.test(scope.env.get('DISPLAY') ?? '') || scope.run.text.includes('xvfb-run');
  if (!isOwnDisplay && screensOf(scope).length > 0) report(scope, name);
}
