import * as vscode from 'vscode';
import { describeDiagnosis, diagnose } from '../../install/doctor';
import { failures, inspect } from '../../install/inspect';
import type { Context } from '../context';
import { provenFailures, showSetupNote } from './watch';

export async function checkSetup(context: Context): Promise<void> {
  const { governor, folder } = context;
  const progress = { location: vscode.ProgressLocation.Window, title: 'Belay: checking the setup' };
  const diagnosis = await vscode.window.withProgress(progress, () => diagnose(governor, folder));
  for (const { agent, checks } of diagnosis.agents) {
    const seenInFiles = failures(inspect(agent, governor.home, folder, governor.editor.view).checks).map(
      ({ id }) => id,
    );
    provenFailures.set(
      agent,
      failures(checks).filter(({ id }) => !seenInFiles.includes(id)),
    );
  }
  showSetupNote(context);
  // The window knows of faults of its own, such as a socket that it could not open.
  const { faults } = await context.status();
  await context.text.show('Belay setup', describeDiagnosis({ ...diagnosis, faults }));
}
