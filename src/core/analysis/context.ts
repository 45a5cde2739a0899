import type { Made } from '../arbiter/made';
import type { DiskView, Places } from '../places';
import type { Pattern } from '../rules/pattern';

/** A window or a terminal where Belay shows codes now. A terminal is named as each program around it knows it. */
export interface CodeScreen {
  /** Such as `pts/3`. */
  tty?: string;
  tmux?: {
    socket: string;
    pane: string;
    windowId?: string;
    windowIndex?: string;
    windowName?: string;
    sessionId?: string;
    sessionName?: string;
  };
  screen?: string;
  zellij?: string;
  kitty?: string;
  wezterm?: string;
}

export interface AnalysisContext {
  cwd: string;
  places: Places;
  disk: DiskView;
  /** What the session's earlier calls made. */
  made?: readonly Made[];
  /** Whether the agent may restore this snapshot unasked. */
  mayUndo?: (id: string) => boolean;
  /** The files that the session wrote or changed, if the workspace names a database that Belay does not cover. */
  riskyScripts?: () => readonly string[] | undefined;
  /** Globs or paths as a user types them: `~/x`, absolute, or relative to the workspace. */
  protectedPaths: readonly string[];
  customRules: readonly Pattern[];
  /** The agent's own name for the tool that it calls. */
  tool?: string;
  /** Asked only of a command that reads or drives a screen. */
  codeScreens?: () => readonly CodeScreen[];
}
