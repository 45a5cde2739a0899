import { dirname } from 'node:path';
import { INSTALLABLE_AGENTS } from '../agents/registry';
import { messageOf } from '../core/text';
import { findHome } from '../storage/home';
import { editorInstaller, installsOf, withdrawInstaller } from './install';

// VS Code runs this once the extension has been uninstalled. One broken file must not keep the hooks in the others.

function attempt(work: () => unknown): void {
  try {
    work();
  } catch (error) {
    process.stderr.write(`belay: ${messageOf(error)}\n`);
    process.exitCode = 1;
  }
}

const home = findHome();
for (const agent of INSTALLABLE_AGENTS) {
  attempt(() => {
    for (const file of Object.keys(installsOf(agent, home))) {
      attempt(() => withdrawInstaller(agent, home, file, editorInstaller(dirname(__dirname))));
    }
  });
}
