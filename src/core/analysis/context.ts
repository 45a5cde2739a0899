import type { DiskView, Places } from '../places';
import type { CustomRule } from '../rules/custom-rule';

export interface AnalysisContext {
  cwd: string;
  places: Places;
  disk: DiskView;
  /** Globs or paths as a user types them: `~/x`, absolute, or relative to the workspace. */
  /** Whether the agent may restore this snapshot unasked. */
  mayUndo?: (id: string) => boolean;
  protectedPaths: readonly string[];
  customRules: readonly CustomRule[];
}
